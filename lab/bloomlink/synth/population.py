"""From a recipe to the parties' tables and files."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink.synth.dealing import Deal, deal
from bloomlink.synth.errors import usual_errors
from bloomlink.synth.kin import Role, household_starts, invent_kin
from bloomlink.synth.people import People
from bloomlink.synth.recipe import Households, Recipe
from bloomlink.synth.stock import Stock, load_stock
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.runtime.outputs import refuse_existing, written

_BATCH_ROWS = 250_000


@dataclass(frozen=True)
class Population:
    parties: dict[str, pl.DataFrame]
    """Each party's rows, shuffled: id, then the fields under the country's headers."""
    truth: pl.DataFrame
    """The columns party, id and entity, in the order of the parties and their rows."""
    register: pl.DataFrame
    """One row without errors for each person. Its id is the entity, and its row number."""
    households: pl.DataFrame
    """The columns entity, household and role, in the register's order."""


def synthesise(recipe: Recipe) -> Population:
    """The same recipe gives the same population."""
    random = np.random.default_rng(recipe.seed)
    stock = load_stock(recipe.country, recipe.names)
    dealt = deal(recipe, random)
    # Entities are shuffled, so that a number says nothing about a household or a party.
    person = random.permutation(max(dealt.people, recipe.register))
    entity = np.empty(len(person), np.int32)
    entity[person] = np.arange(len(person))
    with progress.bar("Inventing people"):
        clean, households = _invent(recipe, stock, dealt, pl.Series(person), random)
    errors = usual_errors(stock, recipe.errors)
    shown = [pl.col(field).alias(header) for field, header in recipe.headers.items()]
    parties, truths = {}, []
    with progress.bar("Making errors", sum(recipe.rows)) as advance:
        for party, rows, members in zip(recipe.parties, recipe.rows, dealt.members, strict=True):
            held = entity[np.append(members, random.choice(members, rows - len(members)))]
            random.shuffle(held)
            batches = []
            for span in spans(rows, _BATCH_ROWS):
                batches.append(errors(clean[held[span]], random).select(shown))
                advance(len(batches[-1]))
            ids = (party + pl.int_range(rows, eager=True).cast(pl.String).str.zfill(7)).alias("id")
            parties[party] = pl.concat(batches).select(ids, pl.all())
            truths.append(pl.select(party=pl.lit(party), id=ids, entity=pl.Series(held)))
    register = clean.select(households["entity"].alias("id"), *shown)
    return Population(parties, pl.concat(truths), register, households)


def _invent(
    recipe: Recipe, stock: Stock, dealt: Deal, person: pl.Series, random: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The true values and the households, by entity."""
    least = 2 if recipe.households == Households.SPLIT else 1
    starts = household_starts(recipe.country, len(person), dealt.borders, least, random)
    kin = invent_kin(recipe.country, starts, random)
    people = People(kin, stock, recipe.seed)
    fields = dict.fromkeys([*recipe.headers, "sex"])
    roles = [role.name.lower() for role in Role]
    return pl.DataFrame([people.column(field).gather(person) for field in fields]), pl.select(
        entity=pl.int_range(len(person), dtype=pl.Int32),
        household=pl.Series(kin.household).gather(person),
        role=pl.Series(roles, dtype=pl.Enum(roles)).gather(pl.Series(kin.role).gather(person)),
    )


def write_population(
    recipe: Recipe, folder: Path, *, register: bool = False, force: bool = False
) -> list[Path]:
    """Write the parties' files and the truth and, if asked, the register and the households."""
    names = [*recipe.parties, "truth", *(("register", "households") if register else ())]
    paths = [folder / f"{name}.csv" for name in names]
    for path in () if force else paths:
        refuse_existing(path)
    made = synthesise(recipe)
    tables = [*made.parties.values(), made.truth, made.register, made.households]
    with ExitStack() as files, progress.bar("Writing", len(paths)) as advance:
        for path, table in zip(paths, tables, strict=False):
            table.write_csv(files.enter_context(written(path)))
            advance(1)
    return paths
