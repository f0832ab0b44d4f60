"""One year's babies, in a hospital's file that often has no name for them yet (a) and in the
register of births (b)."""

import numpy as np
import polars as pl

from bloomlink.synth.addresses import addresses
from bloomlink.synth.changes import in_turn, on, sometimes, where
from bloomlink.synth.error_rates import TYPOS, moved
from bloomlink.synth.people import given_names
from bloomlink.synth.shapes.shape import HOUSEHOLD, ROLE, Setting, Shape, assigned, marked

_TWINS = 0.06
_UNNAMED = 0.6
"""The share of mothers whose babies leave the hospital under a stand-in name."""
_MOVED = 0.15
_MISSPELT = 0.028
_TWIN = pl.col("_twin")


def _babies(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Make every person a baby, with a mother of its own or its twin's."""
    count, random, tables = len(people), setting.random, setting.tables
    second = (np.arange(count) % 2 == 1) & (random.random(count) < _TWINS)
    mother = np.cumsum(~second, dtype=np.int32) - 1
    born, mother_born = setting.days(count, 2022, 2022), setting.days(count, 1982, 2002)
    maiden, fathers = (tables.family.names(count, random) for _ in range(2))
    by_mother = addresses(tables, count, random)
    by_mother = by_mother.select(name for name in by_mother.columns if name in people).with_columns(
        family=maiden.zip_with(pl.Series(random.random(count) < 0.5), fathers),
        birth_date=born.cast(pl.String),
        mother_first_name=given_names(
            tables, np.zeros(count, bool), mother_born.to_physical().to_numpy(), random
        ),
        mother_last_name=maiden,
        mother_dob=mother_born.cast(pl.String),
        _unnamed=pl.Series(random.random(count) < _UNNAMED),
        _stand_in=pl.Series(random.integers(3, size=count)),
    )
    male = (people["sex"] == "M").to_numpy()
    babies = people.with_columns(
        pl.Series(HOUSEHOLD, mother),
        pl.Series(ROLE, np.where(second, "twin", "child")).cast(people[ROLE].dtype),
        given=given_names(tables, male, born.to_physical().to_numpy(), random),
        birth_order=pl.Series(1 + second).cast(pl.String),
        _twin=pl.Series(second | np.roll(second, -1)),
    )
    return marked(babies.with_columns(by_mother[mother]), _TWIN, "twin")


def _errors(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    typed = ("given", "family", "mother_first_name", "mother_last_name", "street")
    return in_turn(
        sometimes(_MOVED * setting.errors * bool(setting.party), moved(setting.tables)),
        *(sometimes(_MISSPELT * setting.errors, on(field, *TYPOS)) for field in typed),
    )(rows, setting.random)


def _stand_in_names(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Baby Girl A, BG A or GirlAMary, under the mother's family name. Only twins get a letter."""
    if setting.party:
        return rows
    word = pl.col("sex").replace({"F": "Girl", "M": "Boy"})
    letter = pl.when(_TWIN).then(pl.col("birth_order").replace({"1": "A", "2": "B"}))
    styles = pl.concat_list(
        pl.concat_str("Baby " + word, letter, separator=" ", ignore_nulls=True),
        pl.concat_str("B" + word.str.head(1), letter, separator=" ", ignore_nulls=True),
        pl.concat_str(word, letter, "mother_first_name", ignore_nulls=True),
    )
    names = assigned(given=styles.list.get(pl.col("_stand_in")), family=pl.col("mother_last_name"))
    return where(pl.col("_unnamed"), names)(rows, setting.random)


NEWBORNS = Shape(_babies, errors=_errors, export=_stand_in_names, group="twin")
