"""Make one sample of everything that users store, with the commands of a release.

    python tests/released/freeze.py RELEASE/.venv/bin tests/released/0.1.0.tar.xz

The people are invented and the keys are throwaways. A release's archive is made once and never
changed. It is an archive so that git keeps every byte and every file's mode.

| Folder        | Holds                                                                       |
|---------------|-----------------------------------------------------------------------------|
| people        | the tables and the truth                                                    |
| keys          | a secret, two key pairs, and the secret sealed by a for b                   |
| studies/NAME  | a study, its uploads and row maps, `linker link`'s folder, fetched clusters |
| rehearsal     | `bloomlink link`'s folder                                                   |
| integrate     | `bloomlink integrate`'s folders, and what `recut` made of each              |
| projects/NAME | a project's study, invites, uploads, row maps and fetched clusters          |
| state         | the linker's state with all those projects                                  |
| backup.zip    | the same, without the project `large`                                       |
"""

import csv
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

STUDIES = {
    "diffused": ("us", ""),
    "xor": ("us", "--xor 8"),
    "clk": ("us", "--scheme clk"),
    "rlb": ("us", "--scheme rlb"),
    "abf": ("us", "--scheme abf"),
    "every_field": ("wide", ""),
    "brazil": ("br", ""),
}
"""Each study's people and options."""
INTEGRATIONS = {"learned": "", "paper": "--distance NDED --threshold 4 --algorithm pcd"}
SECRET = "--secret keys/secret.key"
CENTURY = "--expires-in 36500"
LARGE_ROWS = 30_100
"""Above 30,000 rows, a standing project links only what a change touches."""
BACKDATE = (
    "import time\nnow = time.time_ns\ntime.time_ns = lambda: now() - 20 * 365 * 86400 * 10**9\n"
)
"""Uploads carry their time, and a test's clock must never be behind it."""


def run(line):
    done = subprocess.run(line.split(), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{line}\n{done.stderr}")
    return done.stdout


def read(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file))


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def people():
    fields = (
        "given,middle,family,mother,birth_date,sex,street,postcode,city,region,phone,email,"
        "identifier"
    )
    run("bloomlink synth --out people/us --rows 120 --parties 3 --overlap 0.5 --seed 1")
    run(f"bloomlink synth --out people/wide --rows 60 --overlap 0.5 --fields {fields} --seed 2")
    run("bloomlink synth --out people/br --rows 60 --overlap 0.5 --country br --seed 3")


def keys():
    run("owner secret new --out keys/secret.key")
    for party in "ab":
        run(f"owner secret keygen --out keys/{party}.private")
        printed = run(f"owner secret fingerprint --key keys/{party}.private")
        Path(f"keys/{party}.fingerprint").write_text("".join(filter(str.isdigit, printed)))
    run(
        "owner secret seal keys/secret.key --key keys/a.private --to keys/b.public "
        f"--fingerprint {Path('keys/b.fingerprint').read_text()} --out keys/secret.sealed"
    )


def encode(table, folder, party, options=""):
    run(
        f"owner encode {table} --study {folder}/study.toml {SECRET} --out {folder}/{party}.enc "
        + options
    )


def study(folder, source, options):
    tables = f"people/{source}"
    run(f"owner describe {tables}/b.csv --out {folder}/b.profile")
    run(f"owner init {tables}/a.csv {folder}/b.profile --out {folder}/study.toml {options}")
    for party in "ab":
        encode(f"{tables}/{party}.csv", folder, party)


def offline(folder):
    uploads = f"{folder}/a.enc {folder}/b.enc"
    run(f"linker link {uploads} --study {folder}/study.toml --out {folder}/results")
    for party in "ab":
        run(
            f"owner fetch --result {folder}/results/{party}.result --ids {folder}/{party}.ids "
            f"--out {folder}/{party}.clusters.csv"
        )


def in_one_place():
    tables = "people/us/a.csv people/us/b.csv"
    run(f"bloomlink link {tables} --out rehearsal")
    for name, options in INTEGRATIONS.items():
        run(f"bloomlink integrate {tables} --out integrate/{name} {options}")
        threshold = 1 if options else 0.999
        run(
            f"bloomlink recut integrate/{name} --threshold {threshold} --out integrate/{name}-recut"
        )


@contextmanager
def serving():
    line = "linker serve --state state --listen 127.0.0.1:0"
    server = subprocess.Popen(line.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        server.stdout.readline()
        yield
    finally:
        server.terminate()
        server.wait()


def prolong_authority():
    """Sign the authority's certificate again, valid from 2000 with no end (RFC 5280, 4.1.2.5)."""
    path = Path("state/tls/authority.pem")
    content = path.read_bytes()
    old = x509.load_pem_x509_certificate(content)
    new = x509.CertificateBuilder(
        old.issuer,
        old.subject,
        old.public_key(),
        old.serial_number,
        datetime(2000, 1, 1, tzinfo=UTC),
        datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC),
        list(old.extensions),
    ).sign(serialization.load_pem_private_key(content, None), hashes.SHA256())
    pem = serialization.Encoding.PEM
    path.write_bytes(content.replace(old.public_bytes(pem), new.public_bytes(pem)))


def create(name, parties, options=""):
    folder = f"projects/{name}"
    study(folder, "us", options)
    roster = " ".join(f"--party {party}" for party in parties)
    run(
        f"linker project create {name} --state state --study {folder}/study.toml {roster} "
        f"--invites {folder} {CENTURY}"
    )
    return folder


def submit(folder, *parties):
    for party in parties:
        run(f"owner submit {folder}/{party}.enc --invite {folder}/{party}.invite")


def fetch(folder):
    for party in "ab":
        run(
            f"owner fetch --invite {folder}/{party}.invite --ids {folder}/{party}.ids "
            f"--out {folder}/{party}.clusters.csv"
        )


def update(folder):
    """Party a adds a second row of its first person, and withdraws its last row."""
    header, first, *_, last = read("people/us/a.csv")
    write(f"{folder}/update.csv", [header, ["again", *first[1:]]])
    run(
        f"owner update {folder}/update.csv --withdraw {last[0]} --ids {folder}/a.ids "
        f"--study {folder}/study.toml {SECRET} --out {folder}/update.enc"
    )
    run(f"owner submit {folder}/update.enc --invite {folder}/a.invite")


def add_visits(folder):
    """A third party with many equal rows and counted handles, which an archive packs tightly."""
    header, *rows = read("people/us/c.csv")
    write("visits.csv", [header, *([n, *rows[n % 20][1:]] for n in range(LARGE_ROWS))])
    write("visits.ids", [["id", "handle"], *([n, f"{n:024x}0a0b0c0d"] for n in range(LARGE_ROWS))])
    encode("visits.csv", folder, "c", "--previous visits.ids")
    submit(folder, "c")
    for path in ("visits.csv", "visits.ids", f"{folder}/c.enc", f"{folder}/c.ids"):
        Path(path).unlink()


def projects():
    with serving():
        pass
    prolong_authority()
    with serving():
        submit(create("waiting", "ab"), "a")
        submit(folder := create("finished", "ab"), "a", "b")
        fetch(folder)
        submit(folder := create("standing", "ab", "--standing"), "a", "b")
        fetch(folder)
        update(folder)
        fetch(folder)
        run("linker backup --state state --out backup.zip")
        submit(folder := create("large", "abc", "--standing --expected-rows 40000"), "a", "b")
        add_visits(folder)
        fetch(folder)
        update(folder)
        fetch(folder)
    Path("state/reserve").unlink()  # filler, which the server writes again


def ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def freeze(commands, archive):
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as site, chdir(work):
        Path(site, "sitecustomize.py").write_text(BACKDATE)
        os.environ.update(PATH=str(commands), PYTHONPATH=site)
        people()
        keys()
        for name, (source, options) in STUDIES.items():
            study(f"studies/{name}", source, options)
            offline(f"studies/{name}")
        in_one_place()
        projects()
        for path in filter(Path.is_file, Path().rglob("*")):
            if any(str(local).encode() in path.read_bytes() for local in (work, commands)):
                sys.exit(f"{path} holds a path of this machine.")
        with tarfile.open(archive, "x:xz", preset=9) as tar:
            for path in sorted(Path().iterdir()):
                tar.add(path, filter=ownerless)


if __name__ == "__main__":
    freeze(*(Path(argument).absolute() for argument in sys.argv[1:]))
