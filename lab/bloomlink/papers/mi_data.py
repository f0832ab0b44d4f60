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
from bloomlink_common.outputs import written
from bloomlink_owner.reading import open_table

REAL_ROWS = 1_083_878

_TYPOS = (how.inserted, how.deleted, how.substituted)
_SLIPS = (
    on("first_name", *_TYPOS),
    on("last_name", *_TYPOS),
    on("dob", how.wrong_digit),
)
_REVERSAL = swap("first_name", "last_name")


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
    return _drawn(Recipe(names=names, seed=seed), rows, 2, "a", errors)


def health_records(
    rows: int, names: Path | None = None, seed: int = 0, parties: str = "abcd", each: float = 8
) -> Labelled:
    """Names and birth dates only, with `each` rows a person and an error in a tenth of them."""
    recipe = Recipe(fields=("given", "family", "birth_date"), names=names, seed=seed)
    return _drawn(
        recipe, rows, each, parties, sometimes(0.1, one_of(*_SLIPS, *_SLIPS, *_SLIPS, _REVERSAL))
    )


def _drawn(recipe: Recipe, rows: int, each: float, parties: str, errors: Change) -> Labelled:
    """Every person has one row, and the other rows fall to people and parties at random."""
    count = max(round(rows / each), 1)
    people = synthesise(replace(recipe, rows=(1,), register=count)).register.drop("id")
    random = np.random.default_rng(recipe.seed)
    entities = np.append(np.arange(count), random.integers(count, size=rows - count))
    random.shuffle(entities)
    table = errors(people[entities], random).with_row_index("id")
    shares = np.array_split(np.arange(rows), len(parties))
    return Labelled(
        {party: table[own] for party, own in zip(parties, shares, strict=True)}, entities
    )
