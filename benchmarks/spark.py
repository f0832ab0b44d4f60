"""Both engines on the same files, with Spark on a standalone master and two workers (Linux).

python benchmarks/spark.py                  # CPU and the driver's memory, at 200,000 and 2M rows
python benchmarks/spark.py --parties 3 --rows 600000 --kill      # agreement, and a lost worker
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from standalone_spark import Standalone, standalone

from bloomlink.evaluation import pairwise
from bloomlink_linker.linkage.outcome import Linkage

COMMANDS = Path(sys.executable).parent
POLL_SECONDS = 0.05


@dataclass
class Usage:
    """By the kind of process: CPU seconds, and the peak of one's resident megabytes."""

    cpu: Counter[str] = field(default_factory=Counter)
    peak: Counter[str] = field(default_factory=Counter)
    wall: float = 0


def run(folder: Path, line: str) -> None:
    command, *arguments = line.split()
    subprocess.run([COMMANDS / command, *arguments], cwd=folder, check=True, capture_output=True)


def encoded(folder: Path, scheme: str, parties: int, rows: int) -> Path:
    """A folder of encoded files. One from an earlier run is used again."""
    folder /= f"{parties}x{rows // parties}"
    if not (folder / "secret.key").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run(folder, f"bloomlink synth --out . --force --parties {parties} --rows {rows // parties}")
        run(folder, "owner secret new --out secret.key")
    if not (folder / scheme).exists():
        run(folder, f"owner init a.csv --scheme {scheme} --out {scheme}/study.toml")
        keys = f"--study {scheme}/study.toml --secret secret.key"
        for table in folder.glob("?.csv"):
            run(folder, f"owner encode {table.name} {keys} --out {scheme}/{table.stem}.enc")
    return folder / scheme


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                for child in (thread / "children").read_text().split():
                    yield from family(int(child))


def look(roots: dict[int, str], seen: dict[int, tuple[str, float, float]]) -> None:
    """Note each process's kind, CPU and peak. Spark never waits for its Python workers, so the
    system's totals for children would leave them out."""
    for root, role in roots.items():
        for pid in family(root):
            with suppress(OSError, IndexError):
                name, _, rest = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
                cpu = sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")
                peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
                kind = f"{role} {'Python' if 'python' in name or 'linker' in name else 'JVM'}"
                daemon = pid == root and role != "driver"
                seen[pid] = "master and workers" if daemon else kind, cpu, int(peak) / 1024


def link(
    folder: Path, out: str, cluster: Standalone | None, more: list[str], watch: Callable[[], None]
) -> Usage:
    line = [COMMANDS / "linker", "link", *sorted(folder.glob("*.enc")), "--study", "study.toml"]
    line += ["--engine", "spark", "--master", cluster.url, *more] if cluster else ["--threads", "2"]
    daemons = [cluster.master, *cluster.workers] if cluster else []
    roots, seen = {daemon.process.pid: "executor" for daemon in daemons}, {}
    look(roots, seen)
    before, start, usage = dict(seen), time.perf_counter(), Usage()
    process = subprocess.Popen([*line, "--out", out], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        look({**roots, process.pid: "driver"}, seen)
        watch()
        time.sleep(POLL_SECONDS)
    if process.returncode:
        sys.exit("The linkage failed.")
    usage.wall = time.perf_counter() - start
    for pid, (kind, cpu, peak) in seen.items():
        usage.cpu[kind] += cpu - (before[pid][1] if pid in before else 0)
        usage.peak[kind] = max(usage.peak[kind], peak)
    return usage


def agreement(folder: Path, first: str, second: str) -> float:
    return pairwise(Linkage.load(folder / first).labels, Linkage.load(folder / second).labels)[2]


def compare(folder: Path, cluster: Standalone, more: list[str]) -> None:
    embedded = link(folder, "embedded", None, [], lambda: None)
    spark = link(folder, "spark", cluster, more, lambda: None)
    ratio = spark.cpu.total() / embedded.cpu.total()
    print(f"{folder.parent.name} rows, {folder.name}")
    print(f"  pairwise F1 between the engines: {agreement(folder, 'embedded', 'spark'):.6f}")
    for name, usage in (("embedded", embedded), ("Spark", spark)):
        parts = ", ".join(f"{kind} {cpu:.1f}" for kind, cpu in sorted(usage.cpu.items()))
        peaks = ", ".join(f"{kind} {peak:.0f}" for kind, peak in sorted(usage.peak.items()))
        print(f"  {name}: {usage.wall:.1f} s wall, {usage.cpu.total():.1f} s CPU ({parts})")
        print(f"    peak MB, mapped files included: {peaks}")
    print(f"  Spark takes {ratio:.2f} times the CPU", flush=True)


def lose_worker(folder: Path, cluster: Standalone, more: list[str]) -> None:
    def kill_when_searching() -> None:
        if any(folder.glob("killed/.spark-*/joined-*")) or any(folder.glob("killed/*/*-tree-*")):
            cluster.workers[0].kill()

    link(folder, "killed", cluster, more, kill_when_searching)
    if cluster.workers[0].process.returncode is None:
        sys.exit("The run ended before a worker could be killed.")
    print(f"  after losing a worker in the search: F1 {agreement(folder, 'spark', 'killed'):.6f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000], help="In all.")
    parser.add_argument("--parties", type=int, default=2)
    parser.add_argument("--scheme", nargs="+", default=["anchored", "clk"])
    parser.add_argument("--partition-rows")
    parser.add_argument("--kill", action="store_true", help="Link again, and kill a worker.")
    parser.add_argument("--data", type=Path, help="Keep the files here, for another run.")
    options = parser.parse_args()
    more = ["--partition-rows", options.partition_rows] if options.partition_rows else []
    with tempfile.TemporaryDirectory() as scratch:
        data = (options.data or Path(scratch)).resolve()
        for scheme in options.scheme:
            small = encoded(data, scheme, 2, 40_000)  # to compile the kernels
            link(small, "embedded", None, [], lambda: None)
            for rows in options.rows:
                folder = encoded(data, scheme, options.parties, rows)
                with standalone(Path(scratch, f"{scheme}-{rows}")) as cluster:
                    compare(folder, cluster, more)
                    if options.kill:
                        lose_worker(folder, cluster, more)


if __name__ == "__main__":
    main()
