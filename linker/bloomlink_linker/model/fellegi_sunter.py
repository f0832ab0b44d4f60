"""Fellegi and Sunter's model, with classes for relatives and movers beside their two.

A field agrees as m says where the two true values are one, and as u says otherwise.
"""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.agreement import CLOSE, EQUAL, LEVELS, NEAR
from bloomlink_common.study.vocabulary import HOME, Kind
from bloomlink_linker.comparison import Fields
from bloomlink_linker.model import priors
from bloomlink_linker.model.field_agreement import FieldAgreement
from bloomlink_linker.model.relations import KIN, MATCH, STRANGER, TWIN, shared, unlike, unshared

_DEPENDS_ON = {Kind.EMAIL: (Kind.GIVEN, Kind.FAMILY), Kind.POSTCODE: (Kind.PLACE,)}
_DEPENDS_ON |= {Kind.PARENT: (Kind.FAMILY,)}
"""Fields whose values resemble each other whenever others agree, even between two people."""
_TELLING_U = 1 / 32
"""An initial is commoner than this, and does not settle a sex or an email address."""
_MORE_THAN_A_YEAR = 1 / 256
"""The u of a date that shows more than its year is below this."""
_FIELDS_IN_A_CODE, _TABLE_FOR_EACH_CODE = 13, 4
NAMES = (Kind.GIVEN, Kind.FAMILY)


@dataclass(frozen=True)
class Patterns:
    """The distinct combinations of a comparison vector and a stratum, among some pairs."""

    levels: Levels
    stratum: Integers
    member: Integers
    """Each pair's pattern."""

    @classmethod
    def of(cls, levels: Levels, stratum: Integers | None = None) -> "Patterns":
        stratum = np.zeros(len(levels), np.int64) if stratum is None else stratum
        code = stratum.copy()
        for field in range(levels.shape[1]):
            if field == _FIELDS_IN_A_CODE:
                code = _ranks(code)
            code *= LEVELS + 1
            code += levels[:, field] + 1
        member = _ranks(code)
        example = np.empty(member.max(initial=-1) + 1, np.int64)
        example[member] = np.arange(len(member))
        return cls(levels[example], stratum[example], member)


def _ranks(code: Integers) -> Integers:
    """Each code's place among the distinct ones."""
    if (size := code.max(initial=0) + 1) > _TABLE_FOR_EACH_CODE * len(code):
        ordered = np.sort(code)
        return np.searchsorted(ordered[np.flatnonzero(np.diff(ordered, prepend=-1))], code)
    used = np.zeros(size, np.bool_)
    used[code] = True
    ranks: Integers = np.cumsum(used).take(code) - 1
    return ranks


@dataclass(frozen=True)
class FellegiSunter:
    fields: Fields
    m: Floats
    """Shape (fields, levels)."""
    class_sizes: Floats
    """Shape (parties, parties, relations, homes): the pairs of rows in each class."""
    corrected: Levels
    """Shape (patterns, fields): the patterns whose odds of a match are corrected."""
    corrections: Floats
    agreement: FieldAgreement
    unrivalled: Floats
    """Shape (strata,): the factor for the odds of a pair whose records have no better link."""
    swapped: float = priors.USUAL_SWAPPED
    """The share of pairs in which one record has its given and family names exchanged."""
    identical: float = priors.SHARED[Kind.SEX][0]
    """The share of twins who are of one sex other than by chance."""

    @remembered
    def tables(self) -> tuple[Floats, Floats]:
        """Shape (fields, levels + 1, classes): each level's probability, and m's share of it.

        The last level is UNKNOWN, which is no evidence.
        """
        kinds = self.fields.kinds
        share = shared(self.fields)
        share[TWIN][:, np.isin(kinds, (Kind.SEX,))] = self.identical
        share = share.reshape(-1, len(kinds)).T[:, None, :]
        u = self.fields.u.copy()
        u[[kind in HOME for kind in kinds], EQUAL] *= priors.ACCIDENTAL_ADDRESS
        from_m = share * self.m[:, :, None]
        total = from_m + (1 - share) * unshared(self.fields, u)
        unknown = ((0, 0), (0, 1), (0, 0))
        return np.pad(total, unknown, constant_values=1), np.pad(from_m / total, unknown)

    def likelihood(self, levels: Levels) -> Floats:
        """Shape (patterns, classes), for `levels` of shape (patterns, fields)."""
        kinds, (tables, _) = self.fields.kinds, self.tables
        share = shared(self.fields).reshape(-1, len(kinds))
        likelihood = np.ones((len(levels), tables.shape[2]))
        for field, table in enumerate(tables):
            factor = table[levels[:, field]]
            if kinds[field] is Kind.SEX:
                # Whoever shares a given name shares a sex, whatever the relation.
                factor[self._agree(levels, (Kind.GIVEN,), CLOSE)] = 1
            elif sources := _DEPENDS_ON.get(kinds[field]):
                least = np.append(priors.ECHO, 0)[levels[:, field]]
                least *= self._agree(levels, sources, NEAR)
                factor = np.maximum(factor, np.outer(least, share[:, field] < 1))
            likelihood *= factor
        likelihood *= (1 - self.swapped) * (1 + self.odds_of_swap(levels, tables))
        by_relation = likelihood.reshape(len(levels), *self.class_sizes.shape[2:])
        if known := len(self.corrected):
            member = Patterns.of(np.concatenate([self.corrected, levels])).member
            correction = np.ones(len(member))
            correction[member[:known]] = self.corrections
            by_relation[:, MATCH] *= correction[member[known:], None]
        by_relation[unlike(kinds, levels), KIN] *= self.fields.relatives_found
        by_relation[self._spouses_of_one_age(levels), KIN] *= priors.SPOUSES_OF_ONE_AGE
        return likelihood

    def odds_of_swap(self, levels: Levels, tables: Floats) -> Floats:
        """Shape (patterns, classes): that the names are exchanged, and so agree by chance only."""
        odds = np.full((len(levels), tables.shape[2]), self.swapped / (1 - self.swapped))
        if set(NAMES) <= set(self.fields.kinds):
            for field in np.flatnonzero(np.isin(self.fields.kinds, NAMES)):
                odds *= (np.append(self.fields.u[field], 1)[:, None] / tables[field])[
                    levels[:, field]
                ]
        return odds

    def posterior(self, levels: Levels, stratum: Integers, rarity: Levels | None = None) -> Floats:
        """Shape (patterns, relations, homes): the probability of each class."""
        joint = self.likelihood(self.agreement.used(levels, stratum))
        if rarity is not None:
            by_relation = joint.reshape(len(joint), *self.class_sizes.shape[2:])
            by_relation[:, STRANGER] *= np.exp2(-rarity.astype(np.float64))[:, None]
        joint *= self.class_sizes.reshape(-1, joint.shape[1])[stratum]
        joint /= joint.sum(axis=1, keepdims=True)
        return joint.reshape(len(joint), *self.class_sizes.shape[2:])

    def _spouses_of_one_age(self, levels: Levels) -> Flags:
        """Two sexes and one year of birth, where no more of the date shows."""
        kinds = np.array(self.fields.kinds)
        years = (kinds == Kind.BIRTH_DATE) & (self.fields.u[:, EQUAL] > _MORE_THAN_A_YEAR)
        two_sexes = (levels[:, kinds == Kind.SEX] > EQUAL).any(axis=1)
        return np.asarray(two_sexes & (levels[:, years] == EQUAL).any(axis=1))

    def _agree(self, levels: Levels, kinds: tuple[Kind, ...], worst: int) -> Flags:
        telling = self.fields.u[:, EQUAL] < _TELLING_U
        levels = levels[
            :, np.isin(self.fields.kinds, kinds) & (telling | (Kind.GIVEN not in kinds))
        ]
        return np.asarray(((levels >= EQUAL) & (levels <= worst)).any(axis=1))
