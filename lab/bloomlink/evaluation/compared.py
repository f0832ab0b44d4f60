"""The pairs that a run compared, stored beside its clusters so that its search can be judged."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from bloomlink.evaluation.blocking import Blocking, pair_totals
from bloomlink.evaluation.pairs import Labels, numbered, pairs_within
from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written

COMPARED_FILE = "compared.npz"
_FORMAT = 1


@dataclass(frozen=True)
class Compared:
    """Pairs of different nodes, each listed once. A node is a record and its exact copies."""

    left: Indexes
    right: Indexes
    node: Indexes
    """Each row's node, or -1 for a row with nothing to compare."""

    def judged(self, entities: Labels) -> Blocking:
        entity = numbered(entities)
        rows = pl.DataFrame({"node": self.node, "entity": entity}).filter(pl.col("node") >= 0)
        cells = rows.group_by("node", "entity").agg(rows=pl.len().cast(pl.Int64))
        true = (
            pl.DataFrame({"node": self.left, "other": self.right})
            .join(cells, on="node")
            .join(cells, left_on=["other", "entity"], right_on=["node", "entity"])
            .select((pl.col("rows") * pl.col("rows_right")).sum())
            .item()
        )
        sizes = np.bincount(rows["node"].to_numpy(), minlength=len(entity))
        return Blocking(
            int(sizes[self.left] @ sizes[self.right]) + pairs_within(sizes),
            true + pairs_within(cells["rows"].to_numpy()),
            *pair_totals(entity, None),
        )

    def save(self, folder: Path) -> None:
        with written(folder / COMPARED_FILE) as file:
            np.savez(file, format=_FORMAT, left=self.left, right=self.right, node=self.node)

    @classmethod
    def load(cls, folder: Path, rows: int) -> Self:
        path = folder / COMPARED_FILE
        try:
            with np.load(path) as stored:
                version = int(stored["format"])
                left, right, node = (
                    stored[name].astype(np.int32) for name in ("left", "right", "node")
                )
            ends = np.stack([left, right])
            if (version, node.shape, ends.ndim) == (_FORMAT, (rows,), 2) and (
                ((ends >= 0) & (ends < rows)).all() and (node < rows).all()
            ):
                return cls(left, right, node)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            pass
        raise BloomlinkError(
            f"{path} is damaged, or comes from another run or a newer release. Link again."
        )
