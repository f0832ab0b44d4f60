"""What a whole process costs. Linux only.

Run as a script, this is the small parent that starts the process: Linux counts a parent's memory
towards its child's peak, and a benchmark's own may be gigabytes.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
_CACHE_LINE = "[cache]"
"""How Numba starts the lines that NUMBA_DEBUG_CACHE asks for."""


class Failed(Exception):
    """A measured process did not exit with 0."""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    output: str
    compiled: bool

    def json(self) -> Any:
        """The last line that the process printed, parsed."""
        return json.loads(self.output.splitlines()[-1])


def ours(line: str, *more: object) -> list[object]:
    """An installed command, such as `owner encode a.csv`, and any arguments that hold spaces."""
    command, *arguments = line.split()
    return [Path(sys.executable).parent / command, *arguments, *more]


def measure_once(
    command: Iterable[object],
    folder: Path | None = None,
    cores: int = 1,
    environment: Mapping[str, str] | None = None,
) -> Cost:
    """Run a command in `folder`, pinned to that many cores."""
    words = list(map(str, command))
    variables = os.environ | dict.fromkeys(_POOLS, str(cores)) | dict(environment or {})
    variables |= {"NUMBA_DEBUG_CACHE": "1", "PYTHONDONTWRITEBYTECODE": ""}
    parent = [sys.executable, "-I", "-S", __file__, str(cores), *words]
    done = subprocess.run(parent, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"Exit {done.returncode}: {' '.join(words)}\n{done.stderr[-2_000:]}")
    *lines, figures = done.stdout.splitlines()
    output = "\n".join(line for line in lines if not line.startswith(_CACHE_LINE))
    return Cost(*json.loads(figures), output.strip(), f"{_CACHE_LINE} data saved" in done.stdout)


def measure(
    command: list[object],
    folder: Path | None = None,
    cores: int = 1,
    environment: Mapping[str, str] | None = None,
) -> Cost:
    """The cost with a warm compile cache: a run that compiled anything is made again."""
    cost = measure_once(command, folder, cores, environment)
    return measure_once(command, folder, cores, environment) if cost.compiled else cost


def _be_parent(cores: int, command: list[str]) -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    wall, megabytes = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
    print(f"\n{json.dumps([usage.ru_utime + usage.ru_stime, wall, megabytes])}")
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(_be_parent(int(sys.argv[1]), sys.argv[2:]))
