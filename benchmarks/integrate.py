"""`bloomlink integrate` beside Splink and exact matching, on the Mi paper's largest case.

python benchmarks/integrate.py [--rows 1083878] [--names ../shared/names]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from environments import ONE_THREAD, PEERS, peer_python

from bloomlink.evaluation import cluster_types, pairwise
from bloomlink.papers.mi_data import REAL_ROWS, Labelled, health_records


def cost(command: list[object]) -> tuple[float, float]:
    """The CPU seconds and peak gigabytes of a whole process."""
    environment = os.environ | ONE_THREAD
    with subprocess.Popen(map(str, command), env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def written_labels(data: Labelled, out: Path) -> pl.Series:
    return pl.concat(
        frame.join(pl.read_csv(out / f"{party}.csv"), on="id", maintain_order="left")["cluster_id"]
        for party, frame in data.parties.items()
    )


def quality(labels: pl.Series, data: Labelled) -> str:
    types, score = cluster_types(labels, data.entities), pairwise(labels, data.entities)
    return f"{types.accuracy:.2%} | {types.completeness:.2%} | {score.f1:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=REAL_ROWS)
    parser.add_argument("--names", type=Path, help="frequency tables, as for `bloomlink synth`")
    arguments = parser.parse_args()
    data = health_records(arguments.rows, arguments.names)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files, out = data.write(folder), folder / "out"
        ours = [sys.executable, "-m", "bloomlink", "integrate", "--threads", 1, "--out", out]
        splink = [peer_python("splink"), PEERS / "splink_integrate.py", out]
        cost([*ours, *health_records(1_000).write(folder / "warm")])
        print("| Method | Accuracy | Completeness | F1 | CPU s | Peak GB | CPU, times ours |")
        print("|---|---|---|---|---|---|---|")
        first = None
        for name, command in {
            "bloomlink integrate": [*ours, *files],
            "Splink": [*splink, "rows", *files],
            "Splink, equal rows collapsed first": [*splink, "distinct", *files],
        }.items():
            seconds, gigabytes = cost(command)
            first = first or seconds
            figures = f"{seconds:.1f} | {gigabytes:.2f} | {seconds / first:.1f}"
            print(
                f"| {name} | {quality(written_labels(data, out), data)} | {figures} |", flush=True
            )
    exact = pl.concat(data.parties.values()).select(pl.struct(pl.exclude("id")).rank("dense"))
    print(f"| Exact matching | {quality(exact.to_series(), data)} | | | |")


if __name__ == "__main__":
    main()
