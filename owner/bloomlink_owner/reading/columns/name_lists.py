"""Lists of common given and family names, from Faker."""

from dataclasses import dataclass
from functools import cache

import polars as pl

from bloomlink_owner.cleaning.text import fold, without_umlauts
from bloomlink_owner.reading.columns.faker_names import listed_names


@dataclass(frozen=True)
class NameLists:
    """Cleaned names of one word. Many are in both lists."""

    given: pl.Series
    family: pl.Series


@cache
def name_lists(*, worldwide: bool) -> NameLists:
    """Those of six Western countries load much faster than those of the world."""

    def cleaned(names: list[str]) -> pl.Series:
        words = fold(pl.Series(names, dtype=pl.String)).to_frame()
        return words.select(without_umlauts(pl.first()).unique().implode()).to_series()

    return NameLists(*map(cleaned, listed_names("worldwide" if worldwide else "western")))
