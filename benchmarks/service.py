"""The same encoded files linked offline and through a server, up to each party's CSV.

python benchmarks/service.py --rows 1000000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import median

from bloomlink_linker.service.launch import running_linker

COMMANDS = Path(sys.executable).parent


def run(line: str) -> None:
    """Run a command; or, if it holds a ?, run it for parties a and b at once."""
    lines = [line.replace("?", party) for party in "ab"] if "?" in line else [line]
    processes = [
        subprocess.Popen([COMMANDS / command, *arguments], stdout=subprocess.DEVNULL)
        for command, *arguments in map(str.split, lines)
    ]
    if sum(abs(process.wait()) for process in processes):
        sys.exit(f"Failed: {line}")


def offline() -> float:
    start = time.perf_counter()
    run("linker link a.enc b.enc --study study.toml --out offline")
    run("owner fetch --result offline/?.result --ids ?.ids --out ?.clusters.csv")
    return time.perf_counter() - start


def served() -> float:
    with running_linker(Path("state")):
        roster = "--party a --party b --invites . --force"
        run(f"linker project create p --state state --study study.toml {roster}")
        start = time.perf_counter()
        run("owner submit ?.enc --invite ?.invite")
        run("owner fetch --invite ?.invite --ids ?.ids --out ?.clusters.csv")
        wall = time.perf_counter() - start
        run("linker project delete p --state state")
    return wall


def measured(way: Callable[[], float]) -> tuple[float, float]:
    """Wall seconds, and the CPU seconds of every process, the server's start included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return way(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="For each of two parties.")
    parser.add_argument("--scheme", default="diffused")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder, chdir(folder):
        run(f"bloomlink synth --out . --parties 2 --rows {options.rows}")
        run(f"owner init a.csv --scheme {options.scheme} --out study.toml")
        run("owner secret new --out secret.key")
        run("owner encode ?.csv --study study.toml --secret secret.key --out ?.enc")
        offline()  # warms the compile cache
        rounds = [(measured(offline), measured(served)) for _ in range(options.repeats)]
    print("| Median seconds | Offline | Service | Extra |\n|---|---|---|---|")
    for index, name in enumerate(("Wall", "CPU")):
        base, service = (median(each[way][index] for each in rounds) for way in (0, 1))
        print(f"| {name} | {base:.1f} | {service:.1f} | {service / base - 1:+.0%} |")


if __name__ == "__main__":
    main()
