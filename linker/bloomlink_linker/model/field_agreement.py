"""How each field agrees between each two parties, judged without the model.

A misread field is just what keeps pairs from being linked, so links cannot show it. The pairs
that match on all the other fields can.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels
from bloomlink_common.study.agreement import EQUAL, NEAR, UNKNOWN
from bloomlink_common.study.vocabulary import HOME, PERSONAL, Kind
from bloomlink_linker.comparison import Fields

_FEWEST_PAIRS = 20
_SPARE_BITS = 4
"""A pair matches on some fields if they single a row out among all, with so much to spare."""
_ALMOST_NEVER = 0.2
"""Dates with day and month swapped are still equal in about a tenth of pairs."""
_USELESS = 0.6
"""A suspect field that is not even near in this share of pairs tells nothing."""
_MOST_KIN = 0.03
"""Twins differ in the given name alone and juniors in the birth date, but few people are either."""


@dataclass(frozen=True)
class FieldAgreement:
    """Each array has the shape (strata, fields)."""

    equal: Floats
    """The share that are equal, or NaN where too few pairs show the field."""
    suspect: Flags
    """It differs more often than errors, relatives and namesakes could explain."""
    useless: Flags

    @classmethod
    def of(
        cls, fields: Fields, sizes: Floats, levels: Levels, stratum: Integers, count: Floats
    ) -> Self:
        shown, parties = _otherwise_match(fields, levels, sizes.max()), len(sizes)
        seen, equal, far = (
            np.stack([np.bincount(stratum, count * own, parties**2) for own in flags.T], axis=1)
            for flags in (shown, shown & (levels == EQUAL), shown & (levels > NEAR))
        )
        share = np.where(seen >= _FEWEST_PAIRS, equal / np.maximum(seen, 1), np.nan)
        differing = (seen - equal).astype(np.float64).reshape(parties, parties, -1)
        odd = (differing > _explicable(fields.kinds, sizes, differing)).reshape(seen.shape)
        odd &= share < _ALMOST_NEVER
        useless = odd & (far > _USELESS * (1 - fields.u[:, : NEAR + 1].sum(axis=1)) * seen)
        # Names may nearly all be misspelt, but dates that are all a little off were misread.
        return cls(share, useless | odd & np.isin(fields.kinds, (Kind.BIRTH_DATE,)), useless)

    def used(self, levels: Levels, stratum: Integers) -> Levels:
        """The levels, with a field unknown between the parties for whom it is useless."""
        if not self.useless.any():
            return levels
        return np.where(self.useless[stratum], np.int8(UNKNOWN), levels)


def _otherwise_match(fields: Fields, levels: Levels, rows: float) -> Flags:
    """Shape (pairs, fields): whether the field shows, in a pair that matches on the others."""

    def among_others(values: Flags | Floats) -> Floats:
        others: Floats = values.sum(axis=1, keepdims=True) - values.astype(np.float64)
        return others

    known, differs = levels != UNKNOWN, levels > NEAR
    surprise = -np.log2(fields.u.cumsum(axis=1))
    bits = surprise[np.arange(len(surprise)), levels] * (known & ~differs)
    # The parts of an address repeat each other, so they count once, and never for one another.
    home = np.isin(fields.kinds, HOME)
    evidence = among_others(bits * ~home) + (bits * home).max(axis=1, keepdims=True) * ~home
    shown: Flags = (
        known
        & (evidence >= np.log2(max(rows, 1)) + _SPARE_BITS)
        & (among_others(differs & ~home) + (differs & home).any(axis=1, keepdims=True) * ~home <= 1)
        & (among_others(differs & np.isin(fields.kinds, PERSONAL)) == 0)
    )
    return shown


def _explicable(kinds: tuple[Kind, ...], sizes: Floats, differing: Floats) -> Floats:
    """Shape (parties, parties, fields): how many such pairs could be relatives and namesakes."""
    # The lower rate within a party, because a misread field may differ between its duplicates too.
    within = (differing.diagonal().T + 1) / np.maximum(sizes**2 / 2, 1)[:, None]
    rate = np.minimum(within[:, None], within[None, :])
    explicable: Floats = 3 * rate * np.outer(sizes, sizes)[..., None]
    personal = np.isin(kinds, (*PERSONAL, Kind.SEX))
    explicable += personal * _MOST_KIN * np.minimum.outer(sizes, sizes)[..., None]
    return explicable
