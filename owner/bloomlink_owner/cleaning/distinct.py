"""Cleaning each distinct cell once: names, dates and towns repeat a great deal."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bloomlink_owner.cleaning.text import fold, is_gap

CELL = pl.col("cell")


def by_distinct(cells: pl.Series, clean: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """What `clean` makes of the cells, a row for each, having seldom shown it a cell twice."""
    rows = np.arange(len(cells), dtype=np.uint32)
    equals = _equal_rows(cells, rows)
    shown = np.flatnonzero(equals == rows)
    if 4 * len(shown) >= 3 * len(cells):
        return clean(cells)
    places = np.empty_like(rows)
    places[shown] = rows[: len(shown)]
    return clean(cells.gather(shown))[pl.Series(places.take(equals))]


def _equal_rows(cells: pl.Series, rows: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """For each row, the one that holds its slot in a hash table, or itself if that one differs."""
    holders = np.empty(4 << len(cells).bit_length(), np.uint32)
    slots = cells.hash().to_numpy().view(np.int64) & (len(holders) - 1)
    holders[slots] = rows
    found = holders.take(slots)
    return np.where(cells.gather(pl.Series(found)).eq_missing(cells).to_numpy(), found, rows)


def prepared(cells: pl.Series, *, name: bool = False) -> pl.LazyFrame:
    """A frame whose CELL is folded and trimmed, and null where it is a gap."""
    frame = fold(cells).to_frame("cell").lazy()
    return frame.select(pl.when(~is_gap(CELL, name=name)).then(CELL.str.strip_chars()))


def in_steps(cells: pl.Series, *steps: pl.Expr, name: bool = False) -> pl.Series:
    """The prepared cells after each step in turn has replaced CELL. Empty results are null."""

    def clean(distinct: pl.Series) -> pl.DataFrame:
        frame = prepared(distinct, name=name)
        for step in (*steps, pl.when(CELL != "").then(CELL)):
            frame = frame.select(cell=step)
        return frame.collect(engine="in-memory")

    return by_distinct(cells, clean).to_series()
