"""Values that so many different people have in one file that they stand for "unknown"."""

from collections.abc import Iterable

import polars as pl

from bloomlink_common.study.vocabulary import Kind

KINDS = (Kind.BIRTH_DATE, Kind.PHONE, Kind.EMAIL, Kind.IDENTIFIER)
MANY_PEOPLE = 15
"""More people than a household, or than one person's misspelt records."""
_TIMES_USUAL = 10
_NEARBY_YEARS = 5

_VALUE, _COUNT = pl.col("cell"), pl.col("count")


def outstanding_dates(counts: pl.DataFrame) -> pl.Series:
    """From each cleaned date (`cell`) and its `count`, those far commoner than their like.

    Where only the year is known, files write 1 January, so that day is held against the same day
    of nearby years. A date without its day or month is shared by its nature.
    """
    counts = counts.drop_nulls().filter(~_VALUE.str.ends_with("00"))
    first_days = dict(counts.filter(_VALUE.str.ends_with("0101")).iter_rows())
    usual = counts["count"].quantile(0.9, "lower") or 0
    found = []
    for day, count in counts.filter(max(MANY_PEOPLE, _TIMES_USUAL * usual) <= _COUNT).iter_rows():
        years = range(int(day[:4]) - _NEARBY_YEARS, int(day[:4]) + _NEARBY_YEARS + 1)
        nearby = sorted(first_days.get(f"{year}0101", 0) for year in years)
        # Of the eleven years, the third highest: a file may begin or end with this one.
        if day not in first_days or count >= _TIMES_USUAL * nearby[-3]:
            found.append(day)
    return pl.Series(found, dtype=pl.String)


def shared_by_many(chunks: Iterable[tuple[pl.Series, pl.DataFrame]]) -> pl.Series:
    """Of some values and their rows' names, the values that come with many different names.

    One person's many visits do not make a placeholder.
    """
    pairs = pl.DataFrame(schema={"cell": pl.String, "person": pl.UInt64})
    for values, names in chunks:
        found = pl.DataFrame({"cell": values, "person": names.hash_rows()}).drop_nulls()
        pairs = pl.concat([pairs, found]).unique().group_by("cell").head(MANY_PEOPLE)
    return pairs["cell"].value_counts().filter(_COUNT >= MANY_PEOPLE)["cell"]
