"""Shapes in which a party writes a column in its own way."""

import polars as pl
from numpy.random import Generator

from bloomlink.synth import corruptions
from bloomlink.synth.addresses import addresses
from bloomlink.synth.changes import Change, on, sometimes, swap
from bloomlink.synth.recipe import DATE_FORMATS, Country
from bloomlink.synth.shapes.shape import (
    MIDDLE,
    NUMBER,
    Setting,
    Shape,
    assigned,
    at_odd_party,
)

_DATE, _PATTERN = pl.col("birth_date").str, DATE_FORMATS[Country.US]


def _export(change: Change) -> Shape:
    return Shape(export=at_odd_party(change))


def _family_first(rows: pl.DataFrame, _random: Generator) -> pl.DataFrame:
    words = pl.col("family"), pl.col("given"), pl.col(MIDDLE).str.head(1)
    name = pl.concat_str(words, separator=" ", ignore_nulls=True).str.to_uppercase()
    return rows.select(name.replace("", None).alias("name"), pl.exclude("given", "family"))


def _last_four(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    missing = setting.chance(rows, 0.1 * setting.errors)
    return rows.with_columns(ssn_last4=pl.when(~missing).then(pl.col(NUMBER).str.tail(4)))


def _clinic_address(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Each row has the address of one of a few clinics."""
    if not setting.odd:
        return rows
    clinics = addresses(setting.tables, 5, setting.random)
    visited = clinics[setting.random.integers(len(clinics), size=len(rows))]
    return rows.with_columns(column for column in visited if column.name in rows.columns)


YEAR_ONLY = _export(assigned(birth_date=_DATE.head(4)))
FIRST_OF_JANUARY = _export(assigned(birth_date=_DATE.head(4) + "-01-01"))
DEFAULT_DAY = _export(assigned(birth_date=_DATE.head(7) + "-15"))
DAY_EARLY = _export(on("birth_date", corruptions.shifted_date(_PATTERN, "-1d")))
DAY_MONTH_SWAPPED = _export(on("birth_date", corruptions.day_month_swapped(_PATTERN)))
SOME_WITHOUT_DATES = _export(sometimes(0.3, on("birth_date", corruptions.emptied)))
DEFAULT_DATE = _export(sometimes(0.1, assigned(birth_date=pl.lit("1965-06-15"))))
SHIFTED_COLUMN = _export(assigned(birth_date=pl.col("birth_date").shift(1)))
INITIAL_ONLY = _export(on("given", corruptions.initial))
CUT_NAMES = _export(
    assigned(given=pl.col("given").str.head(4), family=pl.col("family").str.head(5))
)
SWAPPED_COLUMNS = _export(swap("given", "family"))
FAMILY_FIRST = _export(_family_first)
SEX_INVERTED = _export(assigned(sex=pl.col("sex").replace({"F": "M", "M": "F"})))
SHORT_POSTCODE = _export(assigned(postcode=pl.col("postcode").str.head(3)))
CLINIC_ADDRESS = Shape(export=_clinic_address)
LAST_FOUR = Shape(export=_last_four)
