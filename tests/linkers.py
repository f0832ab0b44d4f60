"""Real linker processes, and made-up encoded files whose clusters are known."""

import contextlib
import csv
import json
import os
import secrets
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bloomlink_common.channel import Route, grpc, open_channel
from bloomlink_common.formats.encoded_file import Batch, new_header, open_encoded, write_encoded
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.study.schema import Field, Filter, Study
from bloomlink_common.study_file import save_study
from bloomlink_common.transport.client import Client
from bloomlink_common.transport.status import await_result
from bloomlink_common.v1.linker_pb2_grpc import LinkerStub
from bloomlink_linker.service import lifecycle
from bloomlink_linker.service.endpoint import await_endpoint
from bloomlink_linker.service.launch import READY
from tests.commands import command_line, fail, succeed

FULL_SIZE = bool(os.environ.get("BLOOMLINK_FULL_TESTS"))
THRESHOLD = 0.8


def clk_study(bits=1024, study_id="0" * 32):
    return Study(
        id=study_id,
        scheme="clk",
        expected_rows=1000,
        fields=[Field(name="given", kind="given")],
        filters=[Filter(weights={"given": 1}, bits=bits)],
    )


def random_handles(rows):
    return np.frombuffer(secrets.token_bytes(16 * rows), np.uint8).reshape(rows, 16)


@dataclass
class Encoding:
    path: Path
    people: np.ndarray
    words: np.ndarray
    handles: np.ndarray

    @property
    def ids(self):
        return self.path.with_suffix(".ids")

    def frames(self):
        with open_encoded(self.path) as upload:
            return list(upload.frames())


def encoding(path, seed, rows=60, study=None, key_check=b"key", probe_digest=b"probe"):
    """Half of one population. A person's filters differ in a bit, and the row's ID names them."""
    study = study or clk_study()
    everyone = np.random.default_rng(0).integers(2**64, size=(2 * rows, 16), dtype=np.uint64)
    people = np.random.default_rng([1, seed]).permutation(2 * rows)[:rows]
    made = Encoding(path, people, everyone[people], random_handles(rows))
    made.words[:, -1] ^= np.uint64(1 << seed % 64)
    header = new_header(study, key_check=key_check, probe_digest=probe_digest, rows=rows)
    with path.open("wb") as file:
        write_encoded(file, header, [Batch(made.handles, made.words)])
    lines = (f"{p},{h.tobytes().hex()}\n" for p, h in zip(people, made.handles, strict=True))
    made.ids.write_text("id,handle\n" + "".join(lines))
    return made


def assert_true_clusters(pairs):
    """Each person has one cluster ID, and each cluster ID one person."""
    pairs = set(pairs)
    assert len(pairs) == len({person for person, _ in pairs}) == len({c for _, c in pairs}) > 0


def read_clusters(path):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "cluster_id"]
    return [tuple(row) for row in rows]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def refusal(call):
    """The error of a call that must fail."""
    try:
        answer = call()
        if hasattr(answer, "__next__"):
            list(answer)
    except grpc.RpcError as error:
        return error
    raise AssertionError("the call succeeded")


class Linker:
    """`linker serve` on a free loopback port, with a temporary folder of its own."""

    def __init__(self, folder, *arguments):
        self.folder, self.arguments = folder, arguments
        self.state, self.temporary, self.log = folder / "state", folder / "tmp", folder / "log"
        self.temporary.mkdir(parents=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        arguments = ["--state", self.state, "--listen", "127.0.0.1:0", "--threads", 1]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command_line("linker", "serve", *arguments, *self.arguments),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env={**os.environ, "TMPDIR": str(self.temporary)},
            )
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith(READY), self.log.read_text()
        self.address = line.removeprefix(READY).strip()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def jobs(self):
        """The IDs of the server's child processes."""
        found = []
        for path in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                found += map(int, path.read_text().split())
        return found

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def succeed(self, *arguments):
        return succeed("linker", *arguments, "--state", self.state)

    def fail(self, *arguments):
        return fail("linker", *arguments, "--state", self.state)

    def project(self, parties="ab", rows=60, days=1):
        return Project(self, parties, rows, days)


class Project:
    """A project with an encoded file for each party. It calls what the commands call."""

    def __init__(self, linker, parties, rows, days):
        self.linker, self.name = linker, f"p{secrets.token_hex(4)}"
        self.folder = linker.folder / self.name
        self.study = self.folder / "study.toml"
        save_study(clk_study(), self.study)
        self.files = {
            party: encoding(self.folder / f"{party}.enc", seed, rows)
            for seed, party in enumerate(parties)
        }
        plan = lifecycle.Plan(self.name, clk_study(), parties, days, {"threshold": THRESHOLD})
        lifecycle.create(*await_endpoint(linker.state), plan, self.folder, force=False)

    def invite(self, party):
        return self.folder / f"{party}.invite"

    def metadata(self, party):
        return load_invite(self.invite(party)).metadata

    def channel(self):
        invite = load_invite(self.invite(next(iter(self.files))))
        return open_channel(invite.address, invite.trust_root, Route())

    def stub(self):
        return LinkerStub(self.channel())

    def client(self, party, route=None):
        return Client(load_invite(self.invite(party)), route or Route(), timeout=500)

    def submit(self, *parties):
        return [
            self.client(party).submit(self.files[party].path) for party in parties or self.files
        ]

    def result(self, party):
        return await_result(self.client(party))

    def check(self):
        """Wait for every party's result, and compare the clusters with the truth."""
        pairs = []
        for party, file in self.files.items():
            result = self.result(party)
            assert np.array_equal(result.handles, file.handles)
            pairs += zip(file.people, map(bytes, result.cluster_ids), strict=True)
        assert_true_clusters(pairs)

    def submit_arguments(self, party):
        return "owner", "submit", self.files[party].path, "--invite", self.invite(party)

    def fetch_arguments(self, party):
        files = ("--ids", self.files[party].ids, "--out", self.folder / f"{party}.csv")
        return "owner", "fetch", "--invite", self.invite(party), *files

    def files_with_filters(self):
        """Each file in the state or the temporary folder with even one word of a filter."""
        words = np.concatenate([file.words.ravel() for file in self.files.values()])
        return [
            path
            for root in (self.linker.state, self.linker.temporary)
            for path in root.rglob("*")
            if _holds_any(path, words)
        ]


def _holds_any(path, words):
    try:
        content = path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return False
    return any(
        np.isin(np.frombuffer(content, "<u8", (len(content) - shift) // 8, shift), words).any()
        for shift in range(min(8, len(content)))
    )
