"""The same encoded files linked offline and through a server, up to each party's CSV.

python benchmarks/service.py --rows 1000000
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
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
    return measured(
        "linker link a.enc b.enc --study study.toml --out offline",
        "owner fetch --result offline/?.result --ids ?.ids --out ?.clusters.csv",
    )


def served() -> tuple[float, float]:
    with running_linker(Path("state")) as linker:
        roster = "--party a --party b --invites . --force"
        run(f"linker project create p --state state --study study.toml {roster}")
        seconds = measured(
            "owner submit ?.enc --invite ?.invite",
            "owner fetch --invite ?.invite --ids ?.ids --out ?.clusters.csv",
            server=linker.process.pid,
        )
        run("linker project delete p --state state")
    return seconds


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
        encode()
        offline()  # these two warm the compile cache
        rounds = [(encode(), offline(), served()) for _ in range(options.repeats)]
    print("| Median seconds | Encoding | Offline | Service | Extra | Extra, from the CSV files |")
    print("|---|---|---|---|---|---|")
    for index, name in enumerate(("Wall", "CPU")):
        encoding, base, service = (median(each[way][index] for each in rounds) for way in range(3))
        extras = f"{service / base - 1:+.0%} | {(service - base) / (encoding + base):+.0%}"
        print(f"| {name} | {encoding:.1f} | {base:.1f} | {service:.1f} | {extras} |")


if __name__ == "__main__":
    main()
