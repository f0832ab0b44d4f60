"""The column that tells an owner which row is which."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.repeats import repeated, short_hashes
from bloomlink_owner.reading.sources.source import Source

_REMEDY = "Give every row its own ID, or name another column with --id-column."


class RowIds(Sized, Protocol):
    """Each row's ID. A series of strings will do."""

    def gather(self, rows: Integers, /) -> pl.Series: ...


def all_ids(ids: RowIds) -> pl.Series:
    kept = ids.kept if isinstance(ids, IdColumn) else ()
    return (pl.concat(kept) if kept else ids.gather(np.arange(len(ids)))).rename("id")


@dataclass(frozen=True)
class RowNumbers:
    """The IDs of a table without a column of them."""

    count: int

    def __len__(self) -> int:
        return self.count

    def gather(self, rows: Integers) -> pl.Series:
        return pl.Series(rows + 1).cast(pl.String)


class IdColumn:
    """A column in which each row has its own cell. Four bytes a row stay in memory, or all."""

    def __init__(self, source: Source, position: int, *, keep: bool = False) -> None:
        self._source, self._position = source, position
        self._where = f"{source.name}, column {source.columns[position]}"
        self.kept: list[pl.Series] = []
        hashes = []
        for start, cells in self._parts():
            if len(empty := (cells.str.len_bytes().fill_null(0) == 0).arg_true()):
                raise BloomlinkError(
                    f"{self._where}: row {start + empty[0] + 1} has no ID. {_REMEDY}"
                )
            hashes.append(short_hashes(cells))
            self.kept += [cells] if keep else []
        self._hashes = pl.concat(hashes, rechunk=True)
        self._refuse_repeats()

    def __len__(self) -> int:
        return len(self._hashes)

    def gather(self, rows: Integers) -> pl.Series:
        """The cells of some rows, unchanged. Each call reads the whole source."""
        order = np.argsort(rows)
        ordered, found = rows[order], []
        for start, cells in self._parts():
            first, last = np.searchsorted(ordered, [start, start + len(cells)])
            # Appending nothing copies the text, which would otherwise keep the whole block alive.
            found.append(cells.gather(ordered[first:last] - start) + "")
        ids = pl.concat(found, rechunk=True) if found else pl.Series(dtype=pl.String)
        if not short_hashes(ids).equals(self._hashes.gather(ordered)):
            raise BloomlinkError(f"{self._source.name} changed while it was read. Try again.")
        places = np.empty(len(rows), np.uint32)
        places[order] = np.arange(len(rows), dtype=np.uint32)
        return ids.gather(pl.Series(places))

    def _parts(self) -> Iterator[tuple[int, pl.Series]]:
        """Each chunk's cells, and the number of rows before them."""
        start = 0
        for chunk in self._source.chunks():
            yield start, chunk.to_series(self._position)
            start += chunk.height

    def _refuse_repeats(self) -> None:
        if not len(suspects := repeated(self._hashes, 2)):
            return
        rows = self._hashes.is_in(suspects.implode()).arg_true().cast(pl.Int64).to_numpy()
        ids = pl.concat(self.kept).gather(rows) if self.kept else self.gather(rows)
        if len(repeats := (~ids.is_first_distinct()).arg_true()):
            later, first = rows[repeats[0]], rows[(ids == ids[repeats[0]]).arg_true()[0]]
            raise BloomlinkError(
                f"{self._where} has repeated row IDs: row {later + 1} repeats row {first + 1}. "
                f"{_REMEDY} If the column numbers people, map it with --map COLUMN=person."
            )
