"""A latent class model of how pairs agree, field by field.

It extends Fellegi and Sunter's two classes with twins, juniors, other kin and movers. A field
agrees as `alike` says where the two true values are one, and as `chance` says otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Integers, Levels
from bloomlink_common.study.agreement import CLOSE, EQUAL, LEVELS, NEAR
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import HOME, TYPICAL_SURPRISE, Kind
from bloomlink_linker.model.relations import SAME, STRANGER, shared

STRANGER_WEIGHT = 0.2
_DERIVED = {Kind.EMAIL: (Kind.GIVEN, Kind.FAMILY), Kind.POSTCODE: (Kind.PLACE,)}
"""Fields whose values resemble each other whenever others agree, even between two people."""
_ECHO = np.array([0, 0.05, 0.15, 0.3, 0, 0])
"""The least chance of each level then."""


@dataclass(frozen=True)
class Mixture:
    kinds: tuple[Kind, ...]
    alike: Floats
    """Shape (fields, levels): Fellegi and Sunter's m."""
    chance: Floats
    """Shape (fields, levels): their u."""
    expected: Floats
    """Shape (parties, parties, relations, homes): the number of pairs in each class."""
    common: Levels
    """Shape (patterns, fields): the patterns whose odds of a match are corrected."""
    factors: Floats
    """Their corrections."""

    def tables(self) -> tuple[Floats, Floats]:
        """Shape (fields, levels + 1, classes): each level's chance, and how much is from `alike`.

        The last level is UNKNOWN, which is no evidence.
        """
        share = shared(self.kinds).reshape(-1, len(self.kinds)).T[:, None, :]
        chance = self.chance.copy()
        # Neighbours are a class of their own, so the others are equal there only by accident.
        chance[[kind in HOME for kind in self.kinds], EQUAL] *= 0.1
        own = share * self.alike[:, :, None]
        total = own + (1 - share) * chance[:, :, None]
        unknown = ((0, 0), (0, 1), (0, 0))
        return np.pad(total, unknown, constant_values=1), np.pad(own / total, unknown)

    def likelihood(self, patterns: Levels) -> Floats:
        """Shape (patterns, classes), for `patterns` of shape (patterns, fields)."""
        tables, _ = self.tables()
        share = shared(self.kinds).reshape(-1, len(self.kinds))
        likelihood = np.ones((len(patterns), tables.shape[2]))
        for field, table in enumerate(tables):
            factor = table[patterns[:, field]]
            if self.kinds[field] is Kind.SEX:
                # Whoever shares a given name shares a sex, whatever the relation.
                factor[self._agree(patterns, (Kind.GIVEN,), CLOSE)] = 1
            elif sources := _DERIVED.get(self.kinds[field]):
                level = patterns[:, field]
                echo = self._agree(patterns, sources, NEAR) * _ECHO[level]
                factor = np.maximum(factor, np.outer(echo, share[:, field] < 1))
            likelihood *= factor
        both = np.concatenate([self.common, patterns])
        member = Cells.of(both, np.zeros(len(both), np.int64)).member
        correction = np.ones(len(both))
        correction[member[: len(self.common)]] = self.factors
        by_relation = likelihood.reshape(len(patterns), *self.expected.shape[2:])
        by_relation[:, SAME] *= correction[member[len(self.common) :], None]
        return likelihood

    def _agree(self, patterns: Levels, kinds: tuple[Kind, ...], worst: int) -> Flags:
        levels = patterns[:, [kind in kinds for kind in self.kinds]]
        return np.asarray(((levels >= EQUAL) & (levels <= worst)).any(axis=1))

    def posterior(self, likelihood: Floats, stratum: Integers) -> Floats:
        """Shape (pairs, relations, homes)."""
        joint = likelihood * self.expected.reshape(-1, likelihood.shape[1])[stratum]
        joint /= joint.sum(axis=1, keepdims=True)
        return joint.reshape(len(joint), *self.expected.shape[2:])

    def probability(self, levels: Levels, left_party: Bytes, right_party: Bytes) -> Floats:
        """The chance that each pair is one person."""
        return self.judge(levels, left_party, right_party)[0]

    def judge(self, levels: Levels, left_party: Bytes, right_party: Bytes) -> tuple[Floats, Floats]:
        """The chance that each pair is one person, and its weight in an average over a cluster.

        Relatives count in full against a cluster. A pair that has too little in common to be told
        from strangers hardly does: other pairs may well show that it is one person.
        """
        cells = Cells.of(levels, strata(left_party, right_party, len(self.expected)))
        relation = self.posterior(self.likelihood(cells.patterns), cells.stratum).sum(axis=2)
        weight = 1 - (1 - STRANGER_WEIGHT) * relation[:, STRANGER]
        return np.minimum(relation[:, SAME], 1)[cells.member], weight[cells.member]


@dataclass(frozen=True)
class Cells:
    """The distinct combinations of a pattern and a pair of parties, and each pair's."""

    patterns: Levels
    stratum: Integers
    member: Integers

    @classmethod
    def of(cls, levels: Levels, stratum: Integers) -> "Cells":
        code = stratum.copy()
        for field in range(levels.shape[1]):
            if field == 16:  # so many fields could overflow the code
                code = np.unique(code, return_inverse=True)[1]
            code *= LEVELS + 1
            code += levels[:, field] + 1
        distinct = np.unique(code)
        member = np.searchsorted(distinct, code)
        example = np.empty(len(distinct), np.int64)
        example[member] = np.arange(len(member))
        return cls(levels[example], stratum[example], member)


def strata(left_party: Bytes, right_party: Bytes, parties: int) -> Integers:
    """A number for each pair's two parties, in either order."""
    low, high = np.minimum(left_party, right_party), np.maximum(left_party, right_party)
    return low.astype(np.int64) * parties + high


def stated_chance(fields: Sequence[Field]) -> Floats:
    """Shape (fields, levels): chance agreement as the study states it, or else as is typical."""
    chance = np.empty((len(fields), LEVELS))
    for row, field in zip(chance, fields, strict=True):
        typical = TYPICAL_SURPRISE[field.kind]
        surprise = field.surprise[: LEVELS - 1]
        surprise += (typical, max(typical - 3, 8), max(typical / 2, 6), 4.0)[len(surprise) :]
        row[:-1] = 2.0 ** -np.array(surprise)
        row[-1] = max(1 - row[:-1].sum(), 0.02)
    total: Floats = chance.sum(axis=1, keepdims=True)
    return chance / total
