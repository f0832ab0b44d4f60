"""The same encoded files linked offline and through a server, up to each party's CSV."""

import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from statistics import median

from measuring import measure_once, ours
from tables import header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink_linker.service.launch import running_linker

_REST_SECONDS = 3
"""Before both ways alike. Owners never submit the moment that they are invited."""
_CORES = len(os.sched_getaffinity(0))
"""Owners and the server work at once here, so both ways have every core."""


def run(line: str) -> None:
    """Run a command; or, if it holds a ?, run it for parties a and b at once."""
    lines = [line.replace("?", party) for party in "ab"] if "?" in line else [line]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda own: measure_once(ours(own), cores=_CORES), lines))


def measured(*lines: str, server: int | None = None) -> tuple[float, float]:
    """Wall seconds, and CPU seconds of the commands and of the server with its jobs (Linux)."""

    def clocks() -> tuple[float, float]:
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        if server:
            ticks = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2].split()[11:15]
            cpu += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        return time.perf_counter(), cpu

    wall, cpu = clocks()
    for line in lines:
        run(line)
    return clocks()[0] - wall, clocks()[1] - cpu


def encode() -> tuple[float, float]:
    return measured("owner encode ?.csv --study study.toml --secret secret.key --out ?.enc --force")


def offline() -> tuple[float, float]:
    time.sleep(_REST_SECONDS)
    return measured(
        "linker link a.enc b.enc --study study.toml --out offline",
        "owner fetch --result offline/?.result --ids ?.ids --out ?.clusters.csv",
    )


def through_server() -> tuple[float, float]:
    with running_linker(Path("state")) as linker:
        roster = "--party a --party b --invites . --force"
        run(f"linker project create p --state state --study study.toml {roster}")
        time.sleep(_REST_SECONDS)
        seconds = measured(
            "owner submit ?.enc --invite ?.invite",
            "owner fetch --invite ?.invite --ids ?.ids --out ?.clusters.csv",
            server=linker.process.pid,
        )
        run("linker project delete p --state state")
    return seconds


def service(work: Workspace) -> None:
    """1M x 1M through the TLS service, beside offline linking."""
    rows = work.rows(MILLION)
    _rounds(work, work.rows(20_000), 1)  # warms the compile cache
    rounds = _rounds(work, rows, work.repeats)
    ways = "Encoding", "Offline", "Service"
    header(f"{rows:,} x {rows:,}, seconds", *ways, "Extra", "Extra, from the CSV files")
    for index, name in enumerate(("Wall", "CPU")):
        encoding, base, served = (median(each[way][index] for each in rounds) for way in range(3))
        extras = f"{served / base - 1:+.0%}", f"{(served - base) / (encoding + base):+.0%}"
        row(name, f"{encoding:.1f}", f"{base:.1f}", f"{served:.1f}", *extras)


def _rounds(work: Workspace, rows: int, count: int) -> list[tuple[tuple[float, float], ...]]:
    with work.scratch(rows) as folder, chdir(folder):
        run("owner init a.csv --out study.toml")
        run("owner secret new --out secret.key")
        return [(encode(), offline(), through_server()) for _ in range(count)]


if __name__ == "__main__":
    with opened(parser(__doc__).parse_args()) as workspace:
        service(workspace)
