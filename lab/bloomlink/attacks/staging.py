"""Setting up an attack: encode under a fresh secret, and part what is seen from the answers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.attacks import plaintext
from bloomlink.attacks.plaintext import Census
from bloomlink.attacks.shadow import Shadow
from bloomlink.attacks.tally import Answers
from bloomlink.attacks.view import Landmarks, View
from bloomlink.evaluation import Truth
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Integers, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.options import Options
from bloomlink_linker.records.parties import Party, Records
from bloomlink_owner.reading import Table
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret import SECRET_BYTES, Secret

_KNOWN = 1_000
_NO_TRUTH = "With no truth, the rows that a linkage puts together are one person."
_NO_REGISTER = "The register is these files' own people, each with their usual values."


@dataclass(frozen=True)
class Scenario:
    """What is true, and what the attacker has."""

    truth: Truth | None = None
    register: Table | None = None
    """Everyone whom the attacker can name. With a truth, its IDs are the entities."""
    households: pl.DataFrame | None = None
    """The columns entity and household."""
    known: int | None = None
    """People of whom it knows one record. Unset, 1,000 or a third of them, whichever is fewer."""
    targets: int = 5_000
    """About how many rows get the steps that compare a row with the whole register."""
    seed: int | None = None
    """Fixes the secrets and the known people. Unset, all are fresh."""


@dataclass(frozen=True)
class Stage:
    view: View
    answers: Answers
    assumptions: tuple[str, ...]


def stage(study: Study, tables: Mapping[str, Table], scenario: Scenario) -> Stage:
    _check(study, [*tables.values(), *filter(None, [scenario.register])], len(tables))
    random = np.random.default_rng(scenario.seed)
    encoder = Encoder(study, Secret(random.bytes(SECRET_BYTES)), threads=None)
    frames = [table.cleaned(study.fields, study.names) for table in tables.values()]
    words, clusters = _linked(encoder, frames)
    census = _census(encoder, tables, frames, clusters, scenario)
    assumptions = [_NO_TRUTH] * (not scenario.truth) + [_NO_REGISTER] * (not scenario.register)
    if scenario.households is None:
        household, assumption = plaintext.inferred_households(study, census)
        assumptions.append(assumption)
    else:
        household = plaintext.given_households(census, scenario.households)
    known = _known_rows(census, scenario.known, random)
    answers = _answers(study, census, household, known, scenario.targets, random)
    held = pl.concat([census.register, pl.concat(frames)[known]], rechunk=True)
    view = View(
        study,
        words,
        clusters,
        Shadow(study, held, Secret(random.bytes(SECRET_BYTES))),
        len(census.register),
        Landmarks(known, np.arange(len(census.register), len(held))),
        np.flatnonzero(answers.weight[census.person]),
    )
    return Stage(view, answers, tuple(assumptions))


def _check(study: Study, tables: list[Table], parties: int) -> None:
    if not parties or len(tables) > limits.MAX_PARTIES:
        raise BloomlinkError(f"Give 1 to {limits.MAX_PARTIES} files, counting any register.")
    if sum(table.rows for table in tables) > limits.MAX_ATTACKED_ROWS:
        raise BloomlinkError(
            f"An attack takes at most {limits.MAX_ATTACKED_ROWS:,} rows, the register's included. "
            "Give it a part of the files, such as one region's."
        )
    for table in tables:
        if not any(field.name in study.kinds for field in table.fields):
            raise BloomlinkError(
                f"{table.source.name} has none of the study's fields ({', '.join(study.kinds)}). "
                "Name its columns with --map."
            )


def _linked(encoder: Encoder, frames: list[pl.DataFrame]) -> tuple[Words, Integers]:
    """The records of these parties, and the clusters that the linker makes of them."""
    words = encoder.encode(pl.concat(frames, rechunk=True))
    party = np.repeat(np.arange(len(frames), dtype=np.uint8), [len(frame) for frame in frames])
    parties = tuple(Party(str(number)) for number in range(len(frames)))
    linkage = link(Records(encoder.study, parties, words, party), Options())
    return words, linkage.labels.astype(np.int64)


def _census(
    encoder: Encoder,
    tables: Mapping[str, Table],
    frames: list[pl.DataFrame],
    clusters: Integers,
    scenario: Scenario,
) -> Census:
    truth, study = scenario.truth, encoder.study
    entities = plaintext.entities_of(truth, tables) if truth else pl.Series(clusters)
    if scenario.register is None:
        return plaintext.census_of_rows(pl.concat(frames), entities)
    listed, register = scenario.register.ids(), scenario.register.cleaned(study.fields, study.names)
    if not truth:
        entities = plaintext.linked_entities(listed, _linked(encoder, [*frames, register])[1])
    return plaintext.census_of_register(register, listed, entities)


def _known_rows(census: Census, count: int | None, random: Generator) -> Integers:
    """One row each of random people."""
    rows = random.permutation(len(census.person))
    _, first = np.unique(census.person[rows], return_index=True)
    count = min(_KNOWN, len(first) // 3) if count is None else count
    if not 0 <= count < len(first):
        raise BloomlinkError(
            f"The files hold {len(first):,} people, so {count:,} known leave nobody to "
            "re-identify. Pass a smaller --known."
        )
    return random.choice(rows[first], count, replace=False)


def _answers(
    study: Study,
    census: Census,
    household: Integers,
    known: Integers,
    targets: int,
    random: Generator,
) -> Answers:
    rows = np.bincount(census.person, minlength=len(household))
    household = np.pad(household, (0, len(rows) - len(household)), constant_values=-1)
    other = rows > 0
    other[census.person[known]] = False
    relative = other & (household >= 0) & np.isin(household, household[census.person[known]])
    # Relatives are few and the most exposed, so up to half the targets are theirs.
    weight = _sample(
        relative, rows, targets if rows[other].sum() <= targets else targets // 2, random
    )
    weight += _sample(other & ~relative, rows, targets - rows[weight > 0].sum(), random)
    traits = [
        plaintext.same_values(census.register, plaintext.fields_of(study, kinds))
        for kinds in ((Kind.GIVEN, Kind.FAMILY), (Kind.BIRTH_DATE,))
    ]
    return Answers(census.person, other, relative, weight, traits)


def _sample(among: Flags, rows: Integers, budget: int, random: Generator) -> Floats:
    """The weights of a uniform sample of people who have about `budget` rows between them."""
    people, weight = np.flatnonzero(among), np.zeros(len(among))
    if len(people):
        count = int(np.clip(len(people) * budget // rows[people].sum(), 1, len(people)))
        weight[random.choice(people, count, replace=False)] = len(people) / count
    return weight
