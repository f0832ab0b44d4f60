"""Cleaning each distinct cell once: names, dates and towns repeat a great deal."""

from collections.abc import Callable

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_owner.cleaning.text import fold, is_gap

CELL = pl.col("cell")


def distinct(cells: pl.Series) -> tuple[pl.Series, Indexes]:
    """The distinct cells, and each row's place among them."""
    cells = cells.rechunk()
    first, places = np.empty(len(cells), np.int32), np.empty(len(cells), np.int32)
    slots = np.zeros(2 << len(cells).bit_length(), np.int32)
    count = _number(cells.hash().to_numpy(writable=True), slots, first, places)
    values = cells.gather(first[:count].view(np.uint32))
    if not values.gather(places.view(np.uint32)).eq_missing(cells).all():  # two have one hash
        return cells, np.arange(len(cells), dtype=np.int32)
    return values, places


@kernel
def _number(hashes: Words, slots: Indexes, first: Indexes, places: Indexes) -> int:
    """Number the distinct hashes as they come, note the `first` row of each, and count them.

    The front of `hashes` becomes the distinct ones. `slots` is an empty hash table.
    """
    count, mask = 0, np.uint64(len(slots) - 1)
    for row in range(len(hashes)):
        own = hashes[row]
        slot = own & mask
        while slots[slot] and hashes[np.uint64(slots[slot] - 1)] != own:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            hashes[count], first[count], slots[slot] = own, row, count + 1
            count += 1
        places[row] = slots[slot] - 1
    return count


def by_distinct(cells: pl.Series, clean: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """What `clean` makes of the cells, a row for each, having shown it each cell once."""
    values, places = distinct(cells)
    return clean(values).rechunk()[pl.Series(places.view(np.uint32))]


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
