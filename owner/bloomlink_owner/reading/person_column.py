"""Finding the column of a party's own person numbers, and the numbers that hold two people."""

from collections.abc import Iterable
from functools import partial

import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Form
from bloomlink_owner.cleaning.dates import DateStyle, birth_date
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.reading.cleaner import DATE_PARTS, Cleaner, Conventions
from bloomlink_owner.reading.columns.headers import header_key, is_person_number
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions.survey import add_counts, count_rows
from bloomlink_owner.reading.sources.source import Source

_SAMPLED_NUMBERS = 20_000
_MOST_CANDIDATES = 3
_MOST_UNLIKE = 0.1
"""The share of an average number's repeats that may have another given name, or birth date."""
_MOST_MIXED = 0.05
"""The share of the repeated numbers that may plainly hold two people."""
_TELLING = ("given", "birth_date")
_UNLIKE_NAMES = 0.6
"""Two names differ plainly in this share of their letters."""
_NEAR_DAYS, _YEAR_ALONE = 31, ["0000", "0101"]
_READ = ("person", "name", "given", "family", "birth_date", *DATE_PARTS)


def person_column(source: Source, roles: Roles, known: Conventions, spare: Iterable[int]) -> Roles:
    """The role `person` for a spare column whose header says so, if its rows bear that out.

    Its numbers must repeat, and keep to one given name and one birth date. Those of a household
    or a policy do not, nor those of two hospitals that both count from 1.
    """
    headed = [position for position in spare if is_person_number(source.columns[position])]
    headed.sort(key=lambda position: header_key(source.columns[position]))
    rows_each = {}
    for position in headed[:_MOST_CANDIDATES]:
        spellings = _sample(source, roles | {"person": [position]}, known)
        if _keeps_to_one_person(spellings):
            rows_each[position] = int(spellings["count"].sum()) / spellings["person"].n_unique()
    return {"person": [max(rows_each, key=rows_each.__getitem__)]} if rows_each else {}


def second_people(spellings: pl.DataFrame) -> pl.DataFrame:
    """The spellings that are plainly another person's than their number's usual one.

    `spellings` has a `person` number, a `given` name, a `birth_date` and a `count` of rows.
    Beside each column comes the usual spelling's, with `usual_` before its name.
    """
    shown = [pl.col(name) for name in _TELLING if spellings[name].count()]
    if len(shown) == 1:  # with no second field to confirm it, a difference must recur
        shown.append(pl.col("count") >= (pl.col("usual_count") / 2).clip(2))
    return _beside_usual(spellings).filter(*shown or [pl.lit(False)])


def _keeps_to_one_person(spellings: pl.DataFrame) -> bool:
    repeats = _beside_usual(spellings)
    unlike = [
        repeats.drop_nulls(name)
        .group_by("person")
        .agg(share=(pl.col(name) * pl.col("count")).sum() / pl.sum("count"))["share"]
        for name in _TELLING
    ]
    shares = [float(each.sum()) / len(each) for each in unlike if len(each)]
    mixed = second_people(spellings)["person"].n_unique()
    return max(shares, default=1) <= _MOST_UNLIKE and mixed <= _MOST_MIXED * len(
        repeats["person"].unique()
    )


def _beside_usual(spellings: pl.DataFrame) -> pl.DataFrame:
    """All rows but the first of each number, with whether each value plainly differs from its."""
    filled = pl.sum_horizontal(pl.col(*_TELLING).is_not_null())
    rows = spellings.drop_nulls("person").sort(
        "person", filled, "count", *_TELLING, descending=True
    )
    first = pl.col("person").is_first_distinct()
    rows = rows.with_columns(
        pl.exclude("person").first().over("person").name.prefix("usual_"), pl.col("count") - first
    ).filter(pl.col("count") > 0)
    return rows.with_columns(given=_other_name(rows), birth_date=_other_date())


def _other_name(rows: pl.DataFrame) -> pl.Expr:
    """No slip, nickname or initial."""
    unequal = rows["given"] != rows["usual_given"]
    pairs = rows.filter(unequal).select("given", "usual_given")
    apart = cpdist(*(names.to_list() for names in pairs), scorer=OSA.normalized_distance)
    own, usual = pl.col("given"), pl.col("usual_given")
    akin = in_form(own, Form.ROOT) == in_form(usual, Form.ROOT)
    akin |= own.str.starts_with(usual) | usual.str.starts_with(own)
    return ~akin & unequal.scatter(unequal.arg_true(), pl.Series(apart >= _UNLIKE_NAMES))


def _other_date() -> pl.Expr:
    """More than a wrong year, month or day, an exchange of the last two, or a few weeks."""
    dates = pl.col("birth_date"), pl.col("usual_birth_date")
    (year, month, day), (usual_year, usual_month, usual_day) = (
        [date.str.slice(*part) for part in ((0, 4), (4, 2), (6, 2))] for date in dates
    )
    first, second = (date.str.to_date("%Y%m%d", strict=False) for date in dates)
    near = ((first - second).dt.total_days().abs() <= _NEAR_DAYS).fill_null(False)
    birthday = (month == usual_month) & (day == usual_day) & ~(month + day).is_in(_YEAR_ALONE)
    slip = (
        (month == usual_month) | (day == usual_day) | ((month == usual_day) & (day == usual_month))
    )
    return ~(near | birthday | ((year == usual_year) & slip))


def _sample(source: Source, roles: Roles, known: Conventions) -> pl.DataFrame:
    """Every spelling of some of the numbers, from all over the file."""
    roles = {role: roles[role] for role in _READ if role in roles}
    number = str(roles["person"][0])
    columns = list(dict.fromkeys(str(n) for positions in roles.values() for n in positions))
    counts = None
    for more in source.mapped(partial(_counted, number, columns)):
        counts = _of_lowest(number, add_counts(counts, more))
    assert counts is not None
    cleaner = Cleaner(counts, roles, known, Names.SPLIT)
    # The dates need only be told apart, so a wrong order or century does no harm.
    if "birth_date" in roles:
        cells = cleaner.cells("birth_date")
        born = birth_date(cells, DateStyle()).fill_null(
            cells.str.extract(r"^(\d{1,5})$").str.zfill(8)
        )
    else:
        born = cleaner.field("birth_date")
    spellings = counts.select(
        "count",
        person=cleaner.person(),
        given=cleaner.field("given"),
        birth_date=born,
    )
    return spellings.drop_nulls("person").group_by("person", *_TELLING).sum()


def _counted(number: str, columns: list[str], chunk: pl.DataFrame) -> pl.DataFrame:
    # Appending nothing copies the text, which would otherwise keep the whole block alive.
    return count_rows(_of_lowest(number, chunk.select(columns))).with_columns(pl.col(columns) + "")


def _of_lowest(number: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of the numbers with the lowest hashes."""
    hashes = rows[number].hash()
    return rows.filter(hashes <= hashes.unique().bottom_k(_SAMPLED_NUMBERS).max())
