"""Invented stand-ins for the Mi paper's simulated data and for its four health databases."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink.integration.sources import Sources, gathered
from bloomlink.synth import Recipe, synthesise
from bloomlink.synth import corruptions as how
from bloomlink.synth.changes import Change, in_turn, on, one_of, sometimes, swap
from bloomlink_common.arrays import Integers
from bloomlink_common.runtime.outputs import written
from bloomlink_owner.reading import open_table

REAL_ROWS = 1_083_878

_TYPOS = (how.inserted, how.deleted, how.substituted)
_SLIPS = (
    on("first_name", *_TYPOS),
    on("last_name", *_TYPOS),
    on("dob", how.wrong_digit),
)
_REVERSAL = swap("first_name", "last_name")
_HEALTH_FIELDS = ("given", "family", "birth_date")
_HEALTH_ERRORS = sometimes(0.1, one_of(*_SLIPS * 3, _REVERSAL))


@dataclass(frozen=True)
class Labelled:
    parties: dict[str, pl.DataFrame]
    entities: Integers
    """For the rows of one party after another."""

    @cached_property
    def sources(self) -> Sources:
        return gathered({party: open_table(frame) for party, frame in self.parties.items()})

    def write(self, folder: Path) -> list[Path]:
        """Write the parties' files and truth.csv, and return the paths of the former."""
        rows = (frame.select(party=pl.lit(name), id="id") for name, frame in self.parties.items())
        truth = pl.concat(rows).with_columns(entity=self.entities)
        for name, frame in (self.parties | {"truth": truth}).items():
            with written(folder / f"{name}.csv") as file:
                frame.write_csv(file)
        return [folder / f"{name}.csv" for name in self.parties]


def simulated(rows: int, names: Path | None = None, seed: int = 0) -> Labelled:
    """One file of six attributes, with two rows a person and errors in half of the rows."""
    error = one_of(*_SLIPS, on("street", *_TYPOS), on("zip", how.wrong_digit), _REVERSAL)
    errors = sometimes(0.5, in_turn(error, sometimes(0.5, error)))
    return _recorded(Recipe(names=names, seed=seed), _entities(rows, 2, seed), "a", errors)


def health_records(rows: int, names: Path | None = None, seed: int = 0) -> Labelled:
    """Four files of names and birth dates, with eight rows a person and errors in a tenth."""
    recipe = Recipe(fields=_HEALTH_FIELDS, names=names, seed=seed)
    return _recorded(recipe, _entities(rows, 8, seed), "abcd", _HEALTH_ERRORS)


def two_files(rows: int, names: Path | None = None) -> Labelled:
    """Two such files of this many people each, half of whom are in both."""
    entities = np.append(np.arange(rows), np.arange(rows) + rows // 2)
    return _recorded(Recipe(fields=_HEALTH_FIELDS, names=names), entities, "ab", _HEALTH_ERRORS)


def _entities(rows: int, each: int, seed: int) -> Integers:
    """Each row's person, at `each` rows a person on average and at least one."""
    people, random = max(rows // each, 1), np.random.default_rng(seed)
    return random.permutation(np.append(range(people), random.integers(people, size=rows - people)))


def _recorded(recipe: Recipe, entities: Integers, parties: str, errors: Change) -> Labelled:
    people = synthesise(replace(recipe, rows=(1,), register=int(entities.max()) + 1)).register
    table = errors(people.drop("id")[entities], np.random.default_rng(recipe.seed + 1))
    shares = np.array_split(np.arange(len(table)), len(parties))
    frames = (table.with_row_index("id")[own] for own in shares)
    return Labelled(dict(zip(parties, frames, strict=True)), entities)
