"""Measures over all pairs of rows, counted from the sizes of groups and never pair by pair."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError

Labels = NDArray[Any] | pl.Series | list[Any]
"""One number or string for each row. Rows with equal labels belong together."""


class Pairwise(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    """How many pairs are linked or not, rightly or wrongly."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def pairwise(self) -> Pairwise:
        hits = self.true_positives
        return Pairwise(
            share(hits, hits + self.false_positives),
            share(hits, hits + self.false_negatives),
            share(2 * hits, 2 * hits + self.false_positives + self.false_negatives),
        )

    @property
    def accuracy(self) -> float:
        right = self.true_positives + self.true_negatives
        return share(right, right + self.false_positives + self.false_negatives)


def share(part: int, whole: int) -> float:
    """A share of nothing is 1: nothing was missed and nothing was wrong."""
    return part / whole if whole else 1.0


def numbered(labels: Labels) -> Integers:
    """The labels as numbers from 0, each below the number of rows."""
    column = pl.Series(labels)
    if column.null_count():
        raise BloomlinkError("Some rows have no label. Give every row a cluster and an entity.")
    if column.dtype.is_integer():
        numbers = column.to_numpy().astype(np.int64)
        if ((numbers >= 0) & (numbers < len(numbers))).all():
            return numbers
    rows = column.to_frame("label").with_row_index("row")
    first_row = pl.col("row").min().over("label")
    return rows.select(first_row).to_series().to_numpy().astype(np.int64)


def pairs_among(count: int) -> int:
    return count * (count - 1) // 2


def pairs_within(sizes: NDArray[Any]) -> int:
    """The pairs inside groups of these sizes."""
    wide = sizes.astype(np.int64)
    return int((wide * (wide - 1) // 2).sum())


@dataclass(frozen=True)
class Crossing:
    """The cells of the table of clusters against entities that hold any row."""

    cluster: Integers
    entity: Integers
    rows: Integers
    cluster_sizes: Integers
    entity_sizes: Integers


def crossing(labels: Labels, entities: Labels) -> Crossing:
    if len(labels) != len(entities):
        raise BloomlinkError(
            f"There are {len(labels):,} labels and {len(entities):,} entities. "
            "Give one of each for every row."
        )
    found, true = numbered(labels), numbered(entities)
    cells = pl.DataFrame({"cluster": found, "entity": true}).group_by("cluster", "entity").len()
    cluster, entity, rows = (column.to_numpy().astype(np.int64) for column in cells)
    return Crossing(cluster, entity, rows, np.bincount(found), np.bincount(true))


def confusion(labels: Labels, entities: Labels) -> Confusion:
    """Counts over all pairs, within and across parties."""
    table = crossing(labels, entities)
    hits = pairs_within(table.rows)
    linked, true = pairs_within(table.cluster_sizes), pairs_within(table.entity_sizes)
    return Confusion(
        hits, linked - hits, true - hits, pairs_among(len(labels)) - linked - true + hits
    )


def pairwise(labels: Labels, entities: Labels) -> Pairwise:
    """Precision, recall and F1 of each row's cluster against its true entity."""
    return confusion(labels, entities).pairwise
