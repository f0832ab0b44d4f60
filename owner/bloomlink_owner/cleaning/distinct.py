"""Cleaning each distinct cell once: names, dates and towns repeat a great deal."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_owner.cleaning.text import fold, is_gap

Settings = ParamSpec("Settings")
Cleaned = TypeVar("Cleaned", pl.Series, pl.DataFrame)

CELL = pl.col("cell")
_FEWEST_REMEMBERED, _MOST_REMEMBERED = 10_000, (1 << 19) - 1


class _Seen:
    """The distinct cells so far, in the order in which they came. It holds at most `room`."""

    def __init__(self, room: int, dtype: pl.DataType) -> None:
        self.cells = pl.Series(dtype=dtype)
        self._hashes = np.empty(room, np.uint64)
        self._slots = np.zeros(2 << room.bit_length(), np.int32)

    def add(self, cells: pl.Series, *, copy: bool = False) -> tuple[pl.Series, Indexes | None]:
        """The new cells, and each row's place among all: None if two cells have one hash."""
        cells, known = cells.rechunk(), len(self.cells)
        first, places = np.empty(len(cells), np.int32), np.empty(len(cells), np.int32)
        count = _number(cells.hash().to_numpy(), self._hashes, known, self._slots, first, places)
        new = _take(cells, first[: count - known])
        # Appending nothing copies the text, which would otherwise keep the whole chunk alive.
        new = new + "" if copy else new
        self.cells = pl.concat([self.cells, new], rechunk=True) if known else new
        right = _take(self.cells, places).eq_missing(cells).all()
        return new, places if right else None


def _take(values: Cleaned, places: Indexes) -> Cleaned:
    """Twice as fast as `gather`, which converts its indexes."""
    return values[pl.Series(places.view(np.uint32))]


@kernel
def _number(
    hashes: Words, seen: Words, known: int, slots: Indexes, first: Indexes, places: Indexes
) -> int:
    """Find each hash in `seen` through the table `slots`, or add it, and return their count.

    `first` gets the row of each one that is added.
    """
    count, mask = known, np.uint64(len(slots) - 1)
    for row in range(len(hashes)):
        slot = hashes[row] & mask
        while slots[slot] and seen[np.uint64(slots[slot] - 1)] != hashes[row]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            seen[count], first[count - known], slots[slot] = hashes[row], row, count + 1
            count += 1
        places[row] = slots[slot] - 1
    return count


def distinct(cells: pl.Series) -> tuple[pl.Series, Indexes]:
    """The distinct cells, and each row's place among them."""
    values, places = _Seen(len(cells), cells.dtype).add(cells)
    return (cells, np.arange(len(cells), dtype=np.int32)) if places is None else (values, places)


def by_distinct(cells: pl.Series, clean: Callable[[pl.Series], Cleaned]) -> Cleaned:
    """What `clean` makes of the cells, a row for each, having shown it each cell once."""
    values, places = distinct(cells)
    return _take(clean(values).rechunk(), places)


def cached_by_cell(
    clean: Callable[Concatenate[pl.Series, Settings], Cleaned],
) -> Callable[Concatenate[pl.Series, Settings], Cleaned]:
    """`by_distinct` across calls: most cells of a large file's chunk were in an earlier one."""

    @lru_cache(maxsize=2)
    def caches(*_settings: Any, **_named: Any) -> list[tuple[_Seen, Cleaned]]:
        """A call takes a cache out while it works, so that threads and errors spoil none."""
        return []

    def cached(cells: pl.Series, /, *settings: Any, **named: Any) -> Cleaned:
        def own(values: pl.Series) -> Cleaned:
            return clean(values, *settings, **named)

        if not _FEWEST_REMEMBERED <= len(cells) <= _MOST_REMEMBERED:
            return by_distinct(cells, own)
        try:
            seen, before = caches(*settings, **named).pop()
        except IndexError:
            before = None
        if before is None or len(before) + len(cells) > _MOST_REMEMBERED:
            seen, before = _Seen(_MOST_REMEMBERED, cells.dtype), None
        new, places = seen.add(cells, copy=True)
        if places is None:
            return own(cells)
        known = (
            own(new).rechunk() if before is None else pl.concat([before, own(new)], rechunk=True)
        )
        caches(*settings, **named).append((seen, known))
        return _take(known, places)

    return cached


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
