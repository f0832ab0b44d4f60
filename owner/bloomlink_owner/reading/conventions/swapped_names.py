"""Rows whose given and family names are in each other's columns, as the other rows show."""

from dataclasses import dataclass
from typing import Self

import polars as pl

_TIMES_AS_OFTEN = 20
"""A name is surely a given one if it stands in that column so much more often than in the other."""


@dataclass(frozen=True)
class SwappedNames:
    given: str
    family: str
    """The two fields."""
    surely_given: pl.Series
    mostly_given: pl.Series

    @classmethod
    def of(cls, sample: pl.DataFrame, given: str, family: str) -> Self:
        """From cleaned rows. Each name counts once with each other name, however often repeated."""
        rows = sample.select(given, family).drop_nulls().unique()
        first, last = (rows[f].rename("name").value_counts(name=f) for f in (given, family))
        counts = first.join(last, on="name", how="left").fill_null(0)
        as_given, as_family = pl.col(given), pl.col(family)
        surely = counts.filter(as_given >= _TIMES_AS_OFTEN * (as_family + 0.25))
        mostly = counts.filter(as_given > as_family.clip(1))
        return cls(given, family, surely["name"], mostly["name"])

    def put_back(self, rows: pl.DataFrame) -> pl.DataFrame:
        given, family = rows[self.given], rows[self.family]
        suspects = family.is_in(self.surely_given.implode()).arg_true()
        swapped = suspects.filter(~given.gather(suspects).is_in(self.mostly_given.implode()))
        if swapped.is_empty():
            return rows
        return rows.with_columns(
            given.clone().scatter(swapped, family.gather(swapped)),
            family.clone().scatter(swapped, given.gather(swapped)),
        )
