"""A register (a), a hospital's admissions (b) and later deaths (c), over years in which people
move and marry."""

import numpy as np
import polars as pl

from bloomlink.synth.addresses import ADDRESS, addresses
from bloomlink.synth.shapes.shape import ENTITY, Setting, Shape, marked, member

_MOVERS = 0.54
_RENAMED = 0.19
"""Of the women born before 2002. All of them move too."""
_MOST_ADMISSIONS = 600
_TAIL = 0.94
"""A patient has n or more admissions with probability n ** -_TAIL: about eight on average."""
_LATER = "_later_"


def _life_events(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Add each person's later family name and address, and the day from which they hold."""
    count, random = len(people), setting.random
    adult_woman = (pl.col("sex") == "F") & (pl.col("birth_date") < "2002")
    people = marked(people, adult_woman & setting.chance(people, _RENAMED), "renamed")
    moves = member("renamed") | setting.chance(people, _MOVERS)
    later = {"family": pl.when(member("renamed")).then(setting.tables.family.names(count, random))}
    for column in addresses(setting.tables, count, random):
        if column.name in people.columns:
            later[column.name] = pl.when(moves).then(column)
    return people.with_columns(
        *(value.otherwise(field).alias(_LATER + field) for field, value in later.items()),
        _changed=setting.days(count, 2023, 2024),
    )


def _as_of(rows: pl.DataFrame, day: pl.Series) -> pl.DataFrame:
    return rows.with_columns(
        pl.when(pl.col("_changed") <= day).then(_LATER + field).otherwise(field).alias(field)
        for field in ("family", *ADDRESS)
        if field in rows.columns
    )


def _events(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    if setting.odd:
        counts = np.minimum(1 + setting.random.pareto(_TAIL, len(rows)), _MOST_ADMISSIONS)
        rows = rows[np.repeat(np.arange(len(rows)), counts.astype(np.int64))]
        day = setting.days(len(rows), 2022, 2025)
        number = (pl.col(ENTITY) + 1_000_000).cast(pl.String).alias("mrn")
        return _as_of(rows, day).select(number, pl.all(), admitted=day.cast(pl.String))
    if not setting.party:
        return rows
    day = setting.days(len(rows), 2026, 2026)
    rows = rows.with_columns(
        maiden_name=pl.when(member("renamed")).then("family"), date_of_death=day.cast(pl.String)
    )
    return _as_of(rows, day)


ADMISSIONS = Shape(_life_events, _events, group="renamed")
