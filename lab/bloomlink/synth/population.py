"""From a recipe to the parties' tables and files."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink.synth.error_rates import usual_errors
from bloomlink.synth.households import Role, draw_demography, household_starts
from bloomlink.synth.membership import Membership, draw_membership
from bloomlink.synth.name_tables import load_name_tables
from bloomlink.synth.people import People
from bloomlink.synth.recipe import Households, Recipe
from bloomlink.synth.shapes.catalogue import shapes_named
from bloomlink.synth.shapes.shape import (
    ENTITY,
    GROUP,
    HOUSEHOLD,
    MIDDLE,
    NUMBER,
    ROLE,
    SHAPED_FIELDS,
    Setting,
    Shape,
)
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.runtime.outputs import Output, written

_BATCH_ROWS = 250_000


@dataclass(frozen=True)
class Population:
    parties: dict[str, pl.DataFrame]
    """Each party's rows, shuffled: id, then the fields under the country's headers."""
    truth: pl.DataFrame
    """The columns party, id, entity and, if a shape marks one, group, in the rows' order."""
    register: pl.DataFrame
    """One row without errors for each person. Its id is the entity, and its row number."""
    households: pl.DataFrame
    """The columns entity, household and role, in the register's order."""


def synthesise(recipe: Recipe) -> Population:
    """The same recipe gives the same population."""
    random = np.random.default_rng(recipe.seed)
    setting = Setting(load_name_tables(recipe.country, recipe.names), random, recipe.errors)
    shapes = shapes_named(recipe.shapes)
    membership = draw_membership(recipe, random)
    # Entities are shuffled, so that a number says nothing about a household or a party.
    person = random.permutation(max(membership.people, recipe.register))
    entity = np.empty(len(person), np.int32)
    entity[person] = np.arange(len(person))
    with progress.bar("Inventing people"):
        people = _people(recipe, setting, membership, pl.Series(person))
        for shape in shapes:
            people = shape.people(people, setting)
    parties, truths, entities = {}, [], len(people)
    with progress.bar("Making errors", sum(recipe.rows)) as advance:
        for number, (party, members) in enumerate(
            zip(recipe.parties, membership.members, strict=True)
        ):
            repeats = random.choice(members, recipe.rows[number] - len(members))
            held = entity[np.append(members, repeats)]
            random.shuffle(held)
            own = replace(setting, party=number, odd=number == min(1, len(recipe.rows) - 1))
            batches = []
            for span in spans(len(held), _BATCH_ROWS):
                batches.append(_recorded(people[held[span]], shapes, own))
                advance(len(held[span]))
            rows = pl.concat(batches)
            if len(rows) > len(held):
                rows = rows[random.permutation(len(rows))]
            # A row that a shape added with no entity is a person of its own.
            added = pl.col(ENTITY).is_null().cum_sum().cast(pl.Int32) + (entities - 1)
            entities += rows[ENTITY].null_count()
            ids = party + pl.int_range(len(rows), eager=True).cast(pl.String).str.zfill(7)
            parties[party] = _shown(rows, recipe, ids)
            truths.append(
                rows.select(
                    party=pl.lit(party), id=ids, entity=pl.coalesce(ENTITY, added), group=GROUP
                )
            )
    truth = pl.concat(truths)
    return Population(
        parties,
        truth if any(shape.group for shape in shapes) else truth.drop("group"),
        _shown(people, recipe, people[ENTITY]),
        people.select(entity=ENTITY, household=HOUSEHOLD, role=ROLE),
    )


def _people(
    recipe: Recipe, setting: Setting, membership: Membership, person: pl.Series
) -> pl.DataFrame:
    """Each entity's true values under the fields' names, and the columns that shapes use."""
    least = 2 if recipe.households == Households.SPLIT else 1
    random = setting.random
    starts = household_starts(recipe.country, len(person), membership.borders, least, random)
    demography = draw_demography(recipe.country, starts, random)
    people = People(demography, setting.tables, recipe.seed)
    fields = dict.fromkeys([*recipe.headers, *(SHAPED_FIELDS if recipe.shapes else ["sex"])])
    roles = [role.name.lower() for role in Role]
    columns = [
        *map(people.column, fields),
        *((people.middle.alias(MIDDLE), people.identifier.alias(NUMBER)) if recipe.shapes else ()),
        pl.Series(HOUSEHOLD, demography.household),
        pl.Series(ROLE, roles, pl.Enum(roles)).gather(demography.role),
    ]
    return pl.DataFrame([column.gather(person) for column in columns]).with_columns(
        pl.int_range(pl.len(), dtype=pl.Int32).alias(ENTITY), pl.lit(None, pl.String).alias(GROUP)
    )


def _recorded(rows: pl.DataFrame, shapes: list[Shape], setting: Setting) -> pl.DataFrame:
    """The rows of some people as one party records them."""
    for shape in shapes:
        rows = shape.events(rows, setting)
    errors = next((shape.errors for shape in shapes if shape.errors), None)
    if errors:
        rows = errors(rows, setting)
    else:
        rows = usual_errors(setting.tables, setting.errors)(rows, setting.random)
    for shape in shapes:
        rows = shape.export(rows, setting)
    return rows.select(pl.exclude("^_.*$"), ENTITY, GROUP)


def _shown(rows: pl.DataFrame, recipe: Recipe, ids: pl.Series) -> pl.DataFrame:
    """The IDs, then the chosen fields and the shapes' own columns under their headers."""
    unchosen = set(SHAPED_FIELDS) - set(recipe.headers)
    headers = {"identifier": "ssn"} | recipe.headers
    values = rows.select(pl.exclude("^_.*$", *unchosen)).rename(headers, strict=False)
    return values.select(ids.alias("id"), pl.all())


def write_population(
    recipe: Recipe, folder: Path, *, register: bool = False, force: bool = False
) -> list[Path]:
    """Write the parties' files and the truth and, if asked, the register and the households."""
    names = [*recipe.parties, "truth", *(("register", "households") if register else ())]
    paths = [folder / f"{name}.csv" for name in names]
    Output("an invented table").check(*paths, force=force)
    made = synthesise(recipe)
    tables = [*made.parties.values(), made.truth, made.register, made.households]
    with ExitStack() as files, progress.bar("Writing", len(paths)) as advance:
        for path, table in zip(paths, tables, strict=False):
            table.write_csv(files.enter_context(written(path)))
            advance(1)
    return paths
