"""Cleaned rows that take four bytes a cell, since most cells repeat another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Indexes
from bloomlink_common.study.schema import Field
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.cleaning.distinct import distinct


@dataclass(frozen=True)
class Column:
    cells: pl.Series
    """They may still repeat, and some may be no row's."""
    places: Indexes
    """Each row's cell."""

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        cells, places = distinct(column.cast(pl.String))
        # Appending nothing copies the text, which would otherwise keep the whole chunk alive.
        return cls(cells + "", places)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(len(part.cells) for part in parts)], dtype=np.int32)
        places = [part.places + start for part, start in zip(parts, starts, strict=False)]
        return cls(pl.concat([part.cells for part in parts]), np.concatenate(places))


@dataclass(frozen=True)
class Cleaned:
    columns: dict[str, Column]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls({column.name: Column.of(column) for column in frame})

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        own = [part.columns for part in parts]
        return cls({name: Column.joined([part[name] for part in own]) for name in own[0]})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).places)

    def frame(self, rows: Indexes | Flags | slice = slice(None)) -> pl.DataFrame:
        return pl.DataFrame(
            {n: own.cells.gather(own.places[rows]) for n, own in self.columns.items()}
        )

    def with_coarse(self, fields: Sequence[Field]) -> "Cleaned":
        """`with_coarse_fields`, less any field that no row has."""
        columns = {}
        for name, column in self.columns.items():
            own = [field for field in fields if field.base == name]
            for cells in with_coarse_fields(column.cells.to_frame(name), own):
                columns[cells.name] = Column(cells, column.places)
        return Cleaned({f.name: columns[f.name] for f in fields if columns[f.name].cells.count()})
