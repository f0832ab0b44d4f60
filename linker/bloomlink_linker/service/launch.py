"""A real `linker serve` process for the length of a block, for the demo and for benchmarks."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bloomlink_common.errors import BloomlinkError

READY = "Listening on "
"""How the server's first line of output starts. The address follows."""


@dataclass(frozen=True)
class RunningLinker:
    address: str
    process: subprocess.Popen[str]


@contextmanager
def running_linker(state: Path, *arguments: str) -> Iterator[RunningLinker]:
    """Start a linker on a free loopback port, wait until it answers, and stop it afterwards."""
    command = [sys.executable, "-P", "-m", "bloomlink_linker", "serve", "--state", str(state)]
    command += ["--listen", "127.0.0.1:0", *arguments]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            assert process.stdout
            line = process.stdout.readline()
            if not line.startswith(READY):
                log.seek(0)
                raise BloomlinkError(f"The linker did not start. {log.read().strip()}")
            yield RunningLinker(line.removeprefix(READY).split()[0], process)
        finally:
            process.terminate()
