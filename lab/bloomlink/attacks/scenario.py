"""An attack's scenario: what the owners send, what the attacker holds, and the truth apart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.attacks import identities
from bloomlink.attacks.exposure import GroundTruth
from bloomlink.attacks.identities import Identities
from bloomlink.attacks.reference import Reference
from bloomlink.attacks.view import Landmarks, View
from bloomlink.evaluation import Truth
from bloomlink.rehearsal.protocol import encode_tables, person_of_rows
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Integers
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
class Experiment:
    view: View
    truth: GroundTruth
    files: dict[str, pl.DataFrame]
    """Each party's cleaned values."""
    who: Identities
    secret: Secret
    """The owners'."""
    random: Generator
    assumptions: tuple[str, ...]

    def views(self) -> list[View]:
        """With every key of the register and, if owners would withhold some, without those."""
        view, rows = self.view, max(map(len, self.files.values()))
        sent = view.reference.as_owners_send(view.people, rows, self.random)
        return [view] if sent is view.reference else [view, replace(view, reference=sent)]

    def protocol(self, tables: Mapping[str, Table]) -> Integers:
        """Each row's cluster, had the owners these tables."""
        return _clusters(encode_tables(tables, self.view.study, self.secret))


def prepare(study: Study, tables: Mapping[str, Table], scenario: Scenario) -> Experiment:
    _check(study, [*tables.values(), *filter(None, [scenario.register])], len(tables))
    random = np.random.default_rng(scenario.seed)
    secret = Secret(random.bytes(SECRET_BYTES))
    sent = [table.records(study.fields, study.names).whole() for table in tables.values()]
    files = {party: people.usual for party, people in zip(tables, sent, strict=True)}
    values = pl.concat([*files.values(), *(people.variants for people in sent)])
    # The attacks take each variant for a row, in the cluster of its person.
    records = encode_tables(tables, study, secret)
    row = np.append(np.arange(len(records.party), dtype=np.int32), records.variants)
    clusters, entities = _clusters(records)[row], None
    records = Records(study, records.parties, records.words, records.party[row])
    if scenario.truth:
        first = np.unique(person_of_rows(tables.values()), return_index=True)[1]
        entities = identities.entities_of(scenario.truth, tables).gather(first[row])
    if scenario.register is None:
        who = identities.from_rows(values, pl.Series(clusters) if entities is None else entities)
    else:
        who = _with_register(records, secret, scenario.register, entities)
    assumptions = [_NO_TRUTH] * (not scenario.truth) + [_NO_REGISTER] * (not scenario.register)
    if scenario.households is None:
        household, assumption = identities.inferred_households(study, who)
        assumptions.append(assumption)
    else:
        household = identities.given_households(who, scenario.households)
    known = _known_rows(who, scenario.known, random)
    groups = scenario.truth.groups(entities) if scenario.truth and entities is not None else {}
    truth = _ground_truth(study, who, household, groups, known, scenario.targets, random)
    held = pl.concat([who.register, values[known]], rechunk=True)
    view = View(
        study,
        records.words,
        clusters,
        Reference.of(study, held, Secret(random.bytes(SECRET_BYTES))),
        len(who.register),
        Landmarks(known, np.arange(len(who.register), len(held))),
        np.flatnonzero(truth.weight[who.person]),
    )
    return Experiment(view, truth, files, who, secret, random, tuple(assumptions))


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


def _clusters(records: Records) -> Integers:
    return link(records, Options()).labels.astype(np.int64)


def _with_register(
    records: Records, secret: Secret, register: Table, entities: pl.Series | None
) -> Identities:
    """With no truth, the register is linked as one more party to say who is who."""
    study, listed = records.study, register.ids()
    values = register.cleaned(study.fields, study.names)
    if entities is None:
        together = replace(
            records,
            parties=(*records.parties, Party("the register")),
            words=np.vstack([records.words, Encoder(study, secret, None).encode(values)]),
            party=np.append(records.party, np.full(len(values), len(records.parties), np.uint8)),
        )
        entities = identities.linked_entities(listed, _clusters(together))
    return identities.from_register(values, listed, entities)


def _known_rows(who: Identities, count: int | None, random: Generator) -> Integers:
    """One row each of random people."""
    rows = random.permutation(len(who.person))
    _, first = np.unique(who.person[rows], return_index=True)
    count = min(_KNOWN, len(first) // 3) if count is None else count
    if not 0 <= count < len(first):
        raise BloomlinkError(
            f"The files hold {len(first):,} people, so {count:,} known leave nobody to "
            "re-identify. Pass a smaller --known."
        )
    return random.choice(rows[first], count, replace=False)


def _ground_truth(
    study: Study,
    who: Identities,
    household: Integers,
    groups: dict[str, Flags],
    known: Integers,
    targets: int,
    random: Generator,
) -> GroundTruth:
    rows = np.bincount(who.person, minlength=len(household))
    household = np.pad(household, (0, len(rows) - len(household)), constant_values=-1)
    other = rows > 0
    other[who.person[known]] = False
    relative = other & (household >= 0) & np.isin(household, household[who.person[known]])
    members = {
        name: np.bincount(who.person[own], minlength=len(rows)) > 0 for name, own in groups.items()
    }
    # Relatives and marked groups are few and the most exposed, so they get up to half the targets.
    few = other & np.logical_or.reduce([relative, *members.values()])
    weight = _sample(few, rows, targets if rows[other].sum() <= targets else targets // 2, random)
    weight += _sample(other & ~few, rows, targets - rows[weight > 0].sum(), random)
    traits = [
        identities.same_values(who.register, identities.fields_of(study, kinds))
        for kinds in ((Kind.GIVEN, Kind.FAMILY), (Kind.BIRTH_DATE,))
    ]
    return GroundTruth(who.person, other, relative, weight, traits, members)


def _sample(among: Flags, rows: Integers, budget: int, random: Generator) -> Floats:
    """The weights of a uniform sample of people who have about `budget` rows between them."""
    people, weight = np.flatnonzero(among), np.zeros(len(among))
    if len(people):
        count = int(np.clip(len(people) * budget // rows[people].sum(), 1, len(people)))
        weight[random.choice(people, count, replace=False)] = len(people) / count
    return weight
