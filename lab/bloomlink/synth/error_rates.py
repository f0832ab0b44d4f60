"""The rate of each kind of error in each country's files."""

from functools import partial

import polars as pl
from numpy.random import Generator

from bloomlink.synth import corruptions as how
from bloomlink.synth.addresses import ADDRESS, addresses, phones
from bloomlink.synth.changes import Change, in_turn, on, one_of, sometimes, swap, where
from bloomlink.synth.name_tables import NameTables
from bloomlink.synth.recipe import DATE_FORMATS, Country

Rates = list[tuple[float, Change]]

TYPOS = (how.inserted, how.deleted, how.substituted, how.transposed)


def usual_errors(tables: NameTables, multiple: float) -> Change:
    """For a table whose columns are named as fields, and include sex."""
    rates = (_us_rates if tables.country == Country.US else _br_rates)(tables) + _other_rates(
        tables
    )
    return in_turn(*(sometimes(multiple * rate, change) for rate, change in rates))


def moved(tables: NameTables) -> Change:
    def change(table: pl.DataFrame, random: Generator) -> pl.DataFrame:
        homes = addresses(tables, len(table), random)
        return table.with_columns(column for column in homes if column.name in table.columns)

    return change


def orrico_error(tables: NameTables) -> Change:
    """One error in a Brazilian row, of the five kinds in the Orrico paper's generator."""
    names = ("name", "mother")
    return one_of(
        one_of(*(on(field, how.emptied) for field in (*names, "birth_date", "municipality"))),
        one_of(*(on(field, how.word_dropped, how.word_abbreviated) for field in names)),
        one_of(*(on(field, how.respelled, how.respelled, _typo) for field in names)),
        moved(tables),
        on("birth_date", how.later_date(DATE_FORMATS[Country.BR])),
    )


def _typo(values: pl.Series, random: Generator) -> pl.Series:
    return on("value", *TYPOS)(values.to_frame("value"), random)["value"]


def _us_rates(tables: NameTables) -> Rates:
    pattern = DATE_FORMATS[Country.US]
    wrong_date = (
        how.shifted_date(pattern, "1y", "-1y", "10y", "-10y"),
        how.shifted_date(pattern, *(f"{days}d" for days in range(-12, 13) if days)),
        how.day_month_swapped(pattern),
    )

    def hyphenated(values: pl.Series, random: Generator) -> pl.Series:
        return values + "-" + tables.family.names(len(values), random)

    return [
        (0.02, where(pl.col("sex") == "F", on("family", how.redrawn(tables.family.names)))),
        (0.005, on("family", hyphenated)),
        (0.08, moved(tables)),
        (0.06, on("given", how.nicknamed)),
        (0.05, on("given", *TYPOS)),
        (0.046, on("family", *TYPOS)),
        (0.01, swap("given", "family")),
        (0.036, on("birth_date", *wrong_date)),
        (0.1, on("name", _typo, _typo, how.word_dropped, how.word_abbreviated)),
        (0.05, on("mother", *TYPOS)),
        (0.005, on("given", how.emptied)),
        (0.003, on("family", how.emptied)),
        (0.003, on("name", how.emptied)),
        (0.05, on("mother", how.emptied)),
        (0.022, on("birth_date", how.emptied)),
        (0.03, on("sex", how.emptied)),
        (0.03, in_turn(*(on(field, how.emptied) for field in ADDRESS))),
    ]


def _br_rates(tables: NameTables) -> Rates:
    return [
        (0.25, orrico_error(tables)),
        (0.04, on("given", how.respelled, _typo, how.emptied)),
        (0.04, on("family", how.respelled, _typo, how.word_dropped)),
    ]


def _other_rates(tables: NameTables) -> Rates:
    return [
        (0.25, on("middle", how.initial, how.emptied)),
        (0.07, on("street", *TYPOS)),
        (0.017, on("postcode", how.wrong_digit)),
        (0.02, on("city", *TYPOS)),
        (0.1, on("phone", how.redrawn(partial(phones, tables.country)))),
        (0.02, on("phone", how.wrong_digit)),
        (0.04, on("email", *TYPOS)),
        (0.02, on("identifier", how.wrong_digit)),
        (0.04, on("street", how.emptied)),
        (0.02, on("postcode", how.emptied)),
        (0.15, on("phone", how.emptied)),
        (0.25, on("email", how.emptied)),
        (0.1, on("identifier", how.emptied)),
    ]
