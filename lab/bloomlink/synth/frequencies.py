"""Drawing names and places as often as they occur."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink_common.arrays import Floats


@dataclass(frozen=True)
class Frequencies:
    table: pl.DataFrame
    """Any columns, and `count`."""

    @classmethod
    def ranked(cls, names: Iterable[str], flatness: float = 0) -> Self:
        """Names from the commonest down, by Zipf's law."""
        table = pl.DataFrame({"name": list(dict.fromkeys(names))})
        return cls(table.with_columns(count=1 / (pl.int_range(pl.len()) + 1 + flatness)))

    @cached_property
    def _shares(self) -> Floats:
        counts = self.table["count"].to_numpy().astype(np.float64)
        counts /= counts.sum()
        return counts

    def rows(self, count: int, random: Generator) -> pl.DataFrame:
        drawn = np.repeat(np.arange(len(self.table)), random.multinomial(count, self._shares))
        random.shuffle(drawn)
        return self.table.drop("count")[drawn]

    def names(self, count: int, random: Generator) -> pl.Series:
        return self.rows(count, random)["name"]

    def with_tail(self, count: int, share: float) -> "Frequencies":
        """Add rare names, each spliced from two of these, that `share` of people bear."""
        random = np.random.default_rng(0)
        names = self.table["name"]
        fronts, backs = (names.gather(random.integers(len(names), size=count)) for _ in range(2))
        spliced = fronts.str.extract(r"^(.[^aeiouy]*[aeiouy]+[^aeiouy]{0,2})") + backs.str.extract(
            r"^.[^aeiouy]*(?:[aeiouy]+[^aeiouy]+)?([aeiouy].*)"
        )
        rare = Frequencies.ranked(spliced.drop_nulls(), flatness=count / 40)
        parts = ((self, 1 - share), (rare, share))
        return Frequencies(
            pl.concat(part.table.with_columns(count=part._shares * mass) for part, mass in parts)
        )


def digits(count: int, length: int, random: Generator) -> pl.Series:
    return pl.Series(random.integers(10**length, size=count)).cast(pl.String).str.zfill(length)
