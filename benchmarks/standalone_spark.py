"""A standalone master, its workers and an S3 server on loopback, for tests and benchmarks (Linux).

Each worker has a mount namespace of its own, in which it sees nobody else's folder.
"""

import json
import os
import re
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs
from pyspark.find_spark_home import _find_spark_home

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.spark.session import LIGHT_JVM, LOOPBACK

BUCKET = "linkage"
UNSHARE = ("unshare", "--map-root-user", "--mount")
_START_SECONDS = 180
_ADDRESS = ("--host", LOOPBACK, "--port", "0", "--webui-port", "0")
_DAEMON_JVM = f"{LIGHT_JVM} -XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false"
_ALONE = (
    'mount -t tmpfs none "$0" && mkdir -p "$1" && mount --no-canonicalize --bind . "$1" '
    '&& cd "$1" && shift && exec "$@"'
)
"""Covers the folder $0, but for the working folder $1 in it."""


@dataclass(frozen=True)
class Daemon:
    process: subprocess.Popen[bytes]
    log: Path

    def said(self, pattern: str) -> str:
        """Wait until the log matches."""
        deadline = time.monotonic() + _START_SECONDS
        while not (match := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BloomlinkError(f"A daemon did not start. See {self.log}.")
            time.sleep(0.1)
        return match[0]

    def finished_tasks(self) -> int:
        """Of a worker, in its latest application."""
        logs = sorted(self.log.parent.glob("work/*/*/stderr"))
        return logs[-1].read_text().count("Finished task") if logs else 0

    def kill(self) -> None:
        """As a power cut would, with any executor that it runs."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@dataclass(frozen=True)
class Standalone:
    url: str
    master: Daemon
    workers: list[Daemon]
    folder: Path
    """It holds the logs, the workers' folders and their scratch space."""


@contextmanager
def standalone(folder: Path, hidden: Path | None, workers: int = 2) -> Iterator[Standalone]:
    """Each worker runs on one core. Of the folder `hidden`, it sees only its own."""
    cores = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        master = stack.enter_context(_spark(folder / "master", (), "master.Master"))
        url, started = master.said(r"spark://[\d.]+:\d+(?=\s)"), []
        for number in range(workers):
            own = folder / f"worker-{number}"
            within = ("taskset", "-c", cores[number % len(cores)])
            within += (*UNSHARE, "sh", "-c", _ALONE, hidden, own) if hidden else ()
            room = ("--cores", "1", "--memory", "2g", "--work-dir", own / "work")
            started.append(stack.enter_context(_spark(own, within, "worker.Worker", *room, url)))
        for worker in started:
            worker.said("Successfully registered")
        yield Standalone(url, master, started, folder)


@contextmanager
def object_store(folder: Path) -> Iterator[tuple[fs.S3FileSystem, dict[str, str]]]:
    """SeaweedFS with an empty BUCKET: a client, and the variables that another needs."""
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    user = {"name": "linker", "credentials": [{"accessKey": key, "secretKey": secret}]}
    folder.mkdir(parents=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in names]
        ports = dict(zip(names, (each.getsockname()[1] for each in free), strict=True))
    line = ["weed", "server", "-s3", "-dir=.", f"-ip={LOOPBACK}", "-s3.config=s3.json"]
    line += ["-s3.port.iceberg=0", "-master.telemetry=false", "-master.electionTimeout=1s"]
    line += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    variables = {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with _daemon(folder, [*line, *(f"-{name}={port}" for name, port in ports.items())], {}) as weed:
        weed.said("Start Seaweed S3 API Server")
        client = fs.S3FileSystem(
            access_key=key,
            secret_key=secret,
            region=variables["AWS_REGION"],
            endpoint_override=variables["AWS_ENDPOINT_URL"],
            allow_bucket_creation=True,
        )
        client.create_dir(BUCKET)
        yield client, variables


def _spark(folder: Path, within: Sequence[object], kind: str, *arguments: object):
    (folder / "scratch").mkdir(parents=True)
    home = _find_spark_home()
    variables = {
        "SPARK_HOME": home,
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder / "scratch"),
        "SPARK_DAEMON_JAVA_OPTS": _DAEMON_JVM,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    program = (f"{home}/bin/spark-class", f"org.apache.spark.deploy.{kind}")
    return _daemon(folder, [*within, *program, *_ADDRESS, *arguments], variables)


@contextmanager
def _daemon(folder: Path, line: Sequence[object], variables: Mapping[str, str]) -> Iterator[Daemon]:
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*map(str, line)],
            stdout=log,
            stderr=log,
            cwd=folder,
            env={**os.environ, **variables},
            process_group=0,
        )
    daemon = Daemon(process, folder / "log")
    try:
        yield daemon
    finally:
        daemon.kill()
