"""Invented stand-ins for the Orrico paper's Brazilian files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink.synth import Country, Recipe, synthesise
from bloomlink.synth.changes import sometimes
from bloomlink.synth.error_rates import orrico_error
from bloomlink.synth.name_tables import load_name_tables
from bloomlink_common.arrays import Integers
from bloomlink_owner.drafting import Profile, describe
from bloomlink_owner.reading import Table, open_table

_FIELDS = ("name", "mother", "municipality", "birth_date")
_FINDABLE = 486 / 686
"""The share of the target's people who are in the indexed file, as in the paper's real data."""


@dataclass(frozen=True)
class Files:
    indexed: Table
    target: Table
    profiles: list[Profile]
    partner: Integers
    """For each target row, its row in the indexed file, or -1."""
    damage: pl.Series
    """For each indexed row, what its error did."""


def files(indexed: int, target: int, errors: float, names: Path | None) -> Files:
    """The two files. The share `errors` of the indexed file's rows have one error each."""
    findable = round(_FINDABLE * target)
    people = indexed + target - findable
    recipe = Recipe((1,), Country.BR, fields=_FIELDS, register=people, names=names)
    clean = (
        synthesise(recipe)
        .register.drop("id")
        .rename(dict(zip(recipe.headers.values(), _FIELDS, strict=True)))
    )
    error = sometimes(errors, orrico_error(load_name_tables(Country.BR, names)))
    dirty = error(clean.head(indexed), np.random.default_rng(0))
    tables = [open_table(frame.rename(recipe.headers)) for frame in (dirty, clean.tail(target))]
    partner = np.arange(people - target, people)
    partner[partner >= indexed] = -1
    profiles = [describe(table) for table in tables]
    return Files(tables[0], tables[1], profiles, partner, _damage(clean.head(indexed), dirty))


def _damage(clean: pl.DataFrame, dirty: pl.DataFrame) -> pl.Series:
    by_field = (
        pl.when(dirty[field].is_null())
        .then(pl.lit(f"{field} emptied"))
        .when(dirty[field] != clean[field])
        .then(pl.lit(f"{field} changed"))
        for field in _FIELDS
    )
    return pl.select(pl.coalesce(*by_field, pl.lit("none"))).to_series()
