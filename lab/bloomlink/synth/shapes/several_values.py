"""Shapes in which a person has more than one name, address or number, or a father's name."""

import polars as pl

from bloomlink.synth.addresses import ADDRESS, addresses, phones
from bloomlink.synth.people import given_names
from bloomlink.synth.shapes.shape import HOUSEHOLD, ROLE, Setting, Shape, marked, member

_CHANGED = 0.2
_NAMESAKE_SONS = 0.5
_SUFFIX_WRITTEN = 0.85
_FORMER = "_former_"


def _former_lives(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Some had another family name and address, and a third of those another given name."""
    count, random, tables = len(people), setting.random, setting.tables
    people = marked(people, setting.chance(people, _CHANGED), "changed")
    male = (people["sex"] == "M").to_numpy()
    given = given_names(tables, male, 0 * male, random)
    former = addresses(tables, count, random).with_columns(
        given=pl.when(setting.chance(people, 1 / 3)).then(given),
        family=tables.family.names(count, random),
    )
    return people.with_columns(
        *(pl.when(member("changed")).then(c).alias(_FORMER + c.name) for c in former),
        _phones=pl.concat_list(phones(tables.country, count, random) for _ in range(2)),
    )


def _then_or_now(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """The odd party is up to date, and remembers. The others have old values and one phone."""
    fields = [field for field in ("given", "family", *ADDRESS) if field in rows.columns]
    if not setting.odd:
        which = pl.Series(setting.random.integers(2, size=len(rows)))
        return rows.with_columns(
            *(pl.coalesce(_FORMER + field, field).alias(field) for field in fields),
            phone=pl.col("_phones").list.get(pl.lit(which)),
        )
    return rows.with_columns(
        former_first_name=_FORMER + "given",
        former_last_name=_FORMER + "family",
        previous_street=_FORMER + "street",
        previous_zip=_FORMER + "postcode",
        phone=pl.col("_phones").list.join("; "),
    )


def _second_surnames(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    return people.with_columns(_second=setting.tables.family.names(len(people), setting.random))


def _surnames_written(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """The odd party has the first alone, a has two columns, and any other both in one."""
    if setting.odd:
        return rows
    if not setting.party:
        return rows.with_columns(second_surname="_second")
    return rows.with_columns(family=pl.col("family") + " " + pl.col("_second"))


def _juniors(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    def of_head(column: str) -> pl.Expr:
        return pl.col(column).filter(pl.col(ROLE) == "head").first().over(HOUSEHOLD)

    son = (pl.col(ROLE) == "child") & (pl.col("sex") == "M") & (of_head("sex") == "M")
    named = (son & setting.chance(people, _NAMESAKE_SONS)) | (pl.col(ROLE) == "junior")
    people = people.with_columns(_junior=named.fill_null(False))
    junior = pl.col("_junior") & (pl.col("_junior").cum_sum().over(HOUSEHOLD) == 1)
    senior = (pl.col(ROLE) == "head") & pl.col("_junior").any().over(HOUSEHOLD)
    people = people.with_columns(
        *(pl.when(junior).then(of_head(name)).otherwise(name) for name in ("given", "family")),
        _suffix=pl.when("_junior").then(pl.lit("Jr")).when(senior).then(pl.lit("Sr")),
    )
    return marked(people, pl.col("_suffix").is_not_null(), "namesake")


def _suffix_written(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """After the family name at the odd party, and in a column of its own at the others."""
    dropped = setting.chance(rows, (1 - _SUFFIX_WRITTEN) * setting.errors)
    suffix = pl.when(~dropped).then("_suffix")
    if setting.odd:
        return rows.with_columns(family=pl.coalesce(pl.col("family") + " " + suffix, "family"))
    return rows.with_columns(suffix=suffix)


FORMER_VALUES = Shape(_former_lives, _then_or_now, group="changed")
TWO_SURNAMES = Shape(_second_surnames, export=_surnames_written)
JUNIORS = Shape(_juniors, export=_suffix_written, group="namesake")
