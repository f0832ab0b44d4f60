"""The Spark engine on a standalone master, with workers that share no folder, and S3 (Linux).

python benchmarks/spark.py agreement   # with the embedded engine, also when a worker is killed
python benchmarks/spark.py memory      # CPU, disk and the peaks of each process, at 2M and 10M rows
python benchmarks/spark.py workers     # two workers against one; it needs a quiet machine

SeaweedFS's `weed` must be on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from measuring import ours
from pyarrow import fs
from standalone_spark import BUCKET, Standalone, object_store, standalone

from bloomlink.evaluation import pairwise
from bloomlink_linker.linkage.outcome import Linkage

POLL_SECONDS = 0.5
LEAST_AGREEMENT = {"anchored": 0.999, "clk": 0.995}


@dataclass
class Usage:
    """By the kind of process: CPU seconds, and the peak of one's resident megabytes."""

    cpu: Counter[str] = field(default_factory=Counter)
    peak: Counter[str] = field(default_factory=Counter)
    wall: float = 0
    scratch: int = 0

    def __str__(self) -> str:
        cpu, peak = (
            ", ".join(f"{kind} {figure:.0f}" for kind, figure in sorted(figures.items()))
            for figures in (self.cpu, self.peak)
        )
        return (
            f"{self.wall:.1f} s wall, {self.cpu.total():.0f} s CPU ({cpu})\n"
            f"    peak MB: {peak}; workers' scratch {self.scratch / 1e6:,.0f}"
        )


def run(folder: Path, line: str) -> None:
    subprocess.run(ours(line), cwd=folder, check=True, stdout=subprocess.DEVNULL)


def encoded(data: Path, scheme: str, parties: int, rows: int) -> Path:
    """A folder of encoded files. One from an earlier run is used again."""
    folder = data / f"{parties}x{rows // parties}"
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


def bytes_in(folder: Path) -> int:
    size = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += Path(place, name).stat().st_size
    return size


@dataclass(frozen=True)
class Case:
    """One study's files, on disk and in the bucket."""

    files: Path
    scratch: Path
    store: Any
    variables: dict[str, str]
    more: list[str]
    numbers: Iterator[int] = field(default_factory=count)

    def cluster(self, workers: int = 2) -> Any:
        return standalone(self.scratch / f"cluster-{next(self.numbers)}", self.scratch, workers)

    def link(self, cluster: Standalone, watch: Callable[[], None] = lambda: None) -> Usage:
        """From s3:// to s3://."""
        files = (f"s3://{BUCKET}/{path.name}" for path in sorted(self.files.glob("*.enc")))
        line = ours(f"linker link --study s3://{BUCKET}/study.toml --out s3://{BUCKET}/out", *files)
        line += ["--force", "--engine", "spark", "--master", cluster.url, *self.more]
        roots = {daemon.process.pid: "executor" for daemon in (cluster.master, *cluster.workers)}
        look(roots, seen := {})
        before, start, usage = dict(seen), time.perf_counter(), Usage()
        own = {"TMPDIR": str(self.scratch), "SPARK_LOCAL_DIRS": str(self.scratch)}
        variables = os.environ | self.variables | own
        process = subprocess.Popen(line, env=variables, stdout=subprocess.DEVNULL)
        for poll in count():
            look({**roots, process.pid: "driver"}, seen)
            watch()
            if poll % 8 == 0:
                usage.scratch = max(usage.scratch, bytes_in(cluster.folder))
            with suppress(subprocess.TimeoutExpired):
                if process.wait(POLL_SECONDS):
                    sys.exit("The linkage failed.")
                break
        usage.wall = time.perf_counter() - start
        for pid, (kind, cpu, peak) in seen.items():
            usage.cpu[kind] += cpu - (before[pid][1] if pid in before else 0)
            usage.peak[kind] = max(usage.peak[kind], peak)
        return usage

    def labels(self) -> Any:
        """Of the last linkage."""
        (folder := self.scratch / "out").mkdir(exist_ok=True)
        for name in ("run.json", "dendrogram.npz", "rows.npz"):
            fs.copy_files(f"{BUCKET}/out/{name}", str(folder / name), self.store)
        return Linkage.load(folder).labels


def agreement(case: Case) -> None:
    names = " ".join(path.name for path in sorted(case.files.glob("*.enc")))
    run(case.files, f"linker link {names} --study study.toml --out embedded")
    embedded = Linkage.load(case.files / "embedded").labels
    with case.cluster() as cluster:
        print(f"  Spark: {case.link(cluster)}")
        whole, doomed = case.labels(), cluster.workers[0]
        tasks, fresh = doomed.finished_tasks(), []

        def kill_halfway() -> None:
            if (done := doomed.finished_tasks()) < tasks // 2:
                fresh.append(done)
            elif fresh:
                doomed.kill()

        case.link(cluster, kill_halfway)
        if doomed.process.returncode is None:
            sys.exit("The run ended before a worker could be killed.")
    scores = [pairwise(labels, embedded).f1 for labels in (whole, case.labels())]
    print("  F1 against the embedded engine: {:.5f}; with a worker killed: {:.5f}".format(*scores))
    if not case.more and min(scores) < LEAST_AGREEMENT.get(case.files.name, 0):
        sys.exit("The engines disagree.")


def memory(case: Case) -> None:
    with case.cluster() as cluster:
        print(f"  {case.link(cluster)}")


def workers(case: Case) -> None:
    walls = []
    for number in (1, 2):
        with case.cluster(number) as cluster:
            print(f"  {number}: {(usage := case.link(cluster))}", flush=True)
            walls.append(usage.wall)
    print(f"  Two workers are {walls[0] / walls[1]:.2f} times as fast as one.")


def main() -> None:
    usual = {
        "agreement": (agreement, 3, [600_000], ["anchored", "clk"]),
        "memory": (memory, 2, [2_000_000, 10_000_000], ["anchored"]),
        "workers": (workers, 2, [2_000_000], ["anchored"]),
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=usual)
    parser.add_argument("--rows", type=int, nargs="+", help="in all")
    parser.add_argument("--scheme", nargs="+")
    parser.add_argument("--work", type=Path, help="keep generated data here between runs")
    parser.add_argument("--partition-rows")
    options = parser.parse_args()
    more = ["--partition-rows", options.partition_rows] if options.partition_rows else []
    measure, parties, sizes, schemes = usual[options.measure]
    with tempfile.TemporaryDirectory() as name:
        for scheme in options.scheme or schemes:
            for rows in options.rows or sizes:
                files = encoded((options.work or Path(name)).resolve(), scheme, parties, rows)
                print(f"{files.parent.name} rows, {scheme}", flush=True)
                with object_store((scratch := Path(name, "run")) / "s3") as (store, variables):
                    for path in (files / "study.toml", *files.glob("*.enc")):
                        fs.copy_files(str(path), f"{BUCKET}/{path.name}", None, store)
                    measure(Case(files, scratch, store, variables, more))
                shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
