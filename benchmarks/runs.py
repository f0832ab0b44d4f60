"""One linkage from CSV files to cluster IDs, by Bloomlink or a peer, with its cost and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl
from measuring import Cost, measure, ours
from tables import cost_cells
from workspace import SMALL, Workspace

from bloomlink.evaluation import pairwise

LINK = ours("bloomlink link --out out")
PARTIES = ("a.csv", "b.csv")


@dataclass(frozen=True)
class Run:
    cost: Cost
    rows: pl.DataFrame
    """The columns id, cluster_id and entity. No two parties share an ID."""

    def f1(self, ids: pl.Series | None = None) -> float:
        """Over all pairs of rows, or of these rows."""
        rows = self.rows if ids is None else self.rows.filter(pl.col("id").is_in(ids.implode()))
        return pairwise(rows["cluster_id"], rows["entity"]).f1

    def cells(self) -> tuple[str, ...]:
        return *cost_cells(self.cost), f"{self.f1():.4f}"


def link_in(
    folder: Path, program: list[object], files: Sequence[str], repeats: int, cores: int = 1
) -> Run:
    """Run a program that writes out/FILE for each file, and keep the run of median wall time."""
    costs = [measure([*program, *files], folder, cores) for _ in range(repeats)]
    written = pl.scan_csv([folder / "out" / file for file in files])
    truth = pl.scan_csv(folder / "truth.csv").select("id", "entity")
    rows = written.join(truth, on="id").collect()
    if len(rows) != truth.select(pl.len()).collect().item():
        raise ValueError(f"{program} did not give every row one cluster.")
    return Run(sorted(costs, key=lambda cost: cost.wall)[repeats // 2], rows)


def link_households(work: Workspace, rows: int, program: list[object], cores: int = 1) -> Run:
    with work.scratch(SMALL) as folder:  # so that the program's own files are read and compiled
        measure([*program, *PARTIES], folder)
    with work.scratch(rows) as folder:
        return link_in(folder, program, PARTIES, work.repeats, cores)


@cache
def plain_run(work: Workspace, rows: int) -> Run:
    """Bloomlink's defaults on one core: what several cases compare with."""
    return link_households(work, rows, LINK)
