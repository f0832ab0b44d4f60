"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cret-w@rd"
_FOUND = [
    *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
    *filter(None, [shutil.which("initdb")]),
]
needs_postgres = pytest.mark.skipif(not _FOUND, reason="needs PostgreSQL")


@contextmanager
def running_postgres():
    """The URL of a new, empty database, whose user has the `PASSWORD`."""
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root

    def run(program, *arguments):
        command = [Path(_FOUND[0]).resolve().with_name(program), "-D", "data", *arguments]
        subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        run("initdb", "-U", "owner", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            yield f"postgresql://owner@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def load_people(url, frame):
    """Create the table `people` from the rows of `writers.people`."""
    import psycopg

    columns = ", ".join(f"{name} {'date' if name == 'dob' else 'text'}" for name in frame.columns)
    with psycopg.connect(url, password=PASSWORD) as connection:
        connection.execute(f"CREATE TABLE people ({columns})")
        with connection.cursor().copy("COPY people FROM STDIN (FORMAT csv)") as copy:
            copy.write(frame.write_csv(include_header=False))
