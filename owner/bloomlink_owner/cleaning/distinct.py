"""Cleaning each distinct cell once: names, dates and towns repeat a great deal."""

from collections.abc import Callable

import polars as pl

from bloomlink_owner.cleaning.text import fold, is_gap

CELL = pl.col("cell")


def by_distinct(cells: pl.Series, clean: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """What `clean` makes of the cells, a row for each, having shown it no cell twice."""
    if 4 * cells.to_frame().select(pl.first().approx_n_unique()).item() > 3 * len(cells):
        return clean(cells)
    distinct = cells.drop_nulls().unique()
    rows = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))
    return clean(distinct.extend_constant(None, 1))[rows]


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
