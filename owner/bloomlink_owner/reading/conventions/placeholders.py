"""Values that so many different people have in one file that they stand for "unknown"."""

import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from bloomlink_common.study.vocabulary import Kind

KINDS = (Kind.BIRTH_DATE, Kind.PHONE, Kind.EMAIL, Kind.IDENTIFIER)
MANY_PEOPLE = 15
"""More people than a household has."""
_TIMES_USUAL = 10
_NEARBY_YEARS = 5
_MISSPELT = 0.25
"""Two spellings of one name differ in at most this share of their letters."""

_VALUE, _COUNT = pl.col("cell"), pl.col("count")


def crowd_size(counts: pl.DataFrame) -> int:
    """From each cleaned date (`cell`) and its `count`, the rows that make a date stand out."""
    usual = counts.filter(~_VALUE.str.ends_with("00"))["count"].quantile(0.9, "lower") or 0
    return max(MANY_PEOPLE, int(_TIMES_USUAL * usual))


def outstanding_dates(counts: pl.DataFrame) -> pl.Series:
    """The dates that are far commoner than their like.

    Where only the year is known, files write 1 January, so that day is held against the same day
    of nearby years. A date without its day or month is shared by its nature.
    """
    counts = counts.drop_nulls().filter(~_VALUE.str.ends_with("00"))
    first_days = dict(counts.filter(_VALUE.str.ends_with("0101")).iter_rows())
    found = []
    for day, count in counts.filter(crowd_size(counts) <= _COUNT).iter_rows():
        years = range(int(day[:4]) - _NEARBY_YEARS, int(day[:4]) + _NEARBY_YEARS + 1)
        nearby = sorted(first_days.get(f"{year}0101", 0) for year in years)
        # Of the eleven years, the third highest: a file may begin or end with this one.
        if day not in first_days or count >= _TIMES_USUAL * nearby[-3]:
            found.append(day)
    return pl.Series(found, dtype=pl.String)


def shared_by_many(counts: pl.DataFrame, least_rows: int = MANY_PEOPLE) -> pl.Series:
    """The values that many people have, and that would have half `least_rows` without repeats.

    `counts` has each value (`cell`), two things that tell its people apart (`first` and `last`,
    usually their names), and the `count` of rows.
    """
    counts = counts.drop_nulls("cell").filter(pl.any_horizontal(pl.col("first", "last") != ""))
    varied = counts.filter(pl.len().over("cell") >= MANY_PEOPLE)
    found = []
    for (value,), spellings in varied.group_by("cell"):
        people = _rows_by_person(spellings)
        if (
            len(people) >= MANY_PEOPLE
            and 2 * len(people) * people.sort()[len(people) // 2] >= least_rows
        ):
            found.append(value)
    return pl.Series(found, dtype=pl.String).sort()


def _rows_by_person(spellings: pl.DataFrame) -> pl.Series:
    """The commonest few spellings each claim those that share a part or are a few edits away."""
    rest = spellings.sort("count", "first", "last", descending=True).with_columns(
        whole=pl.concat_str("first", "last", separator=" ", ignore_nulls=True)
    )
    people: list[int] = []
    while rest.height and len(people) < MANY_PEOPLE:
        leader = rest.row(0, named=True)
        edits = cdist([leader["whole"]], rest["whole"].to_list(), scorer=OSA.normalized_distance)
        parts = [part for part in (leader["first"], leader["last"]) if part]
        same = pl.Series(edits[0] <= _MISSPELT) | rest["first"].is_in(parts)
        same = (same | rest["last"].is_in(parts)).fill_null(False)
        people.append(int(rest["count"].filter(same).sum()))
        rest = rest.filter(~same)
    return pl.Series(people + rest["count"].to_list())


def stand_in_names(counts: pl.DataFrame) -> pl.Series:
    """Of names (`cell`), their birth dates (`first`) and the `count`, those born in many years.

    One person's many rows have one date more often than not, however many typos there are.
    """
    years = pl.col("first").str.head(4).n_unique()
    names = counts.drop_nulls(["cell", "first"]).group_by("cell")
    many = names.agg(many=(years >= MANY_PEOPLE) & (3 * _COUNT.max() < _COUNT.sum()))
    return many.filter("many")["cell"].sort()
