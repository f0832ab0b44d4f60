"""What a curious owner can learn about a named person from the cluster IDs of rows that it adds.

A probe is two rows made from one person's values. The owner sees only whether they come back with
one ID. If that depends on whether another party holds the person, the owner learns who is there.

The measurement is a randomised trial: of some people whom only other parties hold, half are taken
out of every file, and the first party then probes for all of them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.attacks.identities import Identities
from bloomlink.attacks.reference import as_table
from bloomlink_common.arrays import Flags, Integers
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import Table

Protocol = Callable[[Mapping[str, Table]], Integers]
"""From the parties' tables to the cluster of each row, one table after another."""

_MOST_PEOPLE = 600
"""Enough to show a difference of ten points, and few enough to leave the model as it was."""
_STANDARD_ERRORS = 3.3
"""Chance alone gives a larger difference once in a thousand trials."""

_GIVEN, _FAMILY, _DATE = (frozenset({kind}) for kind in (Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE))
_OTHER = frozenset(Kind) - _GIVEN - _FAMILY - _DATE - {Kind.MIDDLE, Kind.SEX}
"""The address, and whatever else the study has."""


@dataclass(frozen=True)
class _Row:
    """A person's record, but for some kinds of field."""

    empty: frozenset[Kind] = frozenset()
    false: frozenset[Kind] = frozenset()
    """These get a stranger's values."""


PROBES = {
    "halves": (_Row(empty=_OTHER), _Row(empty=_FAMILY | _DATE)),
    "gaps": (_Row(empty=_GIVEN), _Row(empty=_DATE)),
    "conflicts": (_Row(false=_OTHER), _Row(false=_GIVEN)),
    "twins": (_Row(), _Row(false=_GIVEN)),
    "movers": (_Row(false=_OTHER), _Row(false=_OTHER, empty=_FAMILY)),
}
"""The rows of the first four each resemble the person's record more than they do each other. Those
of the last share only values whose frequency at another party might tip the decision."""


@dataclass(frozen=True)
class ProbeResult:
    held: float
    """The share of probes that came back joined, for people whom another party holds."""
    not_held: float
    people: int
    """In each of those two arms."""
    leaks: bool
    """Whether the two differ by more than chance, by the z-test for two proportions."""


def probe(
    study: Study,
    files: Mapping[str, pl.DataFrame],
    who: Identities,
    protocol: Protocol,
    random: Generator,
) -> dict[str, ProbeResult]:
    """Try each probe in a linkage of its own. The first of the cleaned `files` is the prober's."""
    (prober, own), *_ = files.items()
    listed = who.person[who.person < len(who.register)]
    candidates = np.setdiff1d(listed, who.person[: len(own)])
    # A third at most leave the files, which must stay much as they were.
    arm = min(_MOST_PEOPLE // 2, len(candidates) // 3)
    if not arm:
        return {}
    targets = random.choice(candidates, 2 * arm, replace=False)
    stays = np.split(~np.isin(who.person, targets[arm:]), np.cumsum([*map(len, files.values())]))
    tables = {
        party: as_table(study, frame.filter(kept))
        for (party, frame), kept in zip(files.items(), stays, strict=False)
        if kept.any()
    }
    results = {}
    for name, rows in PROBES.items():
        added = [_made(study, row, who.register, targets, random) for row in rows]
        clusters = protocol(tables | {prober: as_table(study, pl.concat([*added, own]))})
        first, second = clusters[: 4 * arm].reshape(2, -1)
        results[name] = _result(*(first == second).reshape(2, arm))
    return results


def _made(
    study: Study, row: _Row, register: pl.DataFrame, people: Integers, random: Generator
) -> pl.DataFrame:
    strangers = register[random.integers(len(register), size=len(people))]
    return register[people].with_columns(
        strangers[name] if kind in row.false else pl.lit(None, pl.String).alias(name)
        for name, kind in study.kinds.items()
        if kind in row.false | row.empty
    )


def _result(held: Flags, not_held: Flags) -> ProbeResult:
    error = np.sqrt(2 * np.append(held, not_held).var() / len(held))
    leaks = bool(abs(held.mean() - not_held.mean()) > _STANDARD_ERRORS * error)
    return ProbeResult(float(held.mean()), float(not_held.mean()), len(held), leaks)
