"""Simulated pairs of records of one person, and which features survive their errors.

The rates are round figures for administrative data in general. They only rank keys: the
linker learns each study's real rates from the uploads.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from bloomlink_common.arrays import Flags, Words
from bloomlink_common.study.vocabulary import HOME, Form, Kind

PAIRS = 1 << 14
_SEVERITIES = (0.3, 0.5, 1.0, 1.5, 3.0)
"""Errors come in clumps: some records are written down with far less care than others."""
_MOVED = 0.15
_SWAPPED_NAMES = 0.02
_LEAST_GAPS = 0.02

Errors = tuple[tuple[float, tuple[Form, ...]], ...]
"""Each kind of error in a field: how often it happens, and the forms that it leaves alone."""

_SPELLING: Errors = (
    (0.06, (Form.INITIAL, Form.HEAD)),
    (0.04, (Form.INITIAL, Form.TAIL)),
    (0.015, (Form.INITIAL,)),
    (0.02, (Form.TAIL,)),
)
_HALVES: Errors = ((0.07, (Form.FRONT,)), (0.07, (Form.BACK,)), (0.04, ()))
_WORDS: Errors = ((0.08, (Form.FIRST,)), (0.06, (Form.LAST,)), (0.03, ()))
_ENDINGS: Errors = ((0.06, (Form.HEAD,)), (0.05, ()))
_ERRORS: dict[Kind, Errors] = {
    Kind.GIVEN: (
        *_SPELLING,
        (0.03, (Form.ROOT, Form.INITIAL, Form.HEAD)),
        (0.02, (Form.ROOT,)),
        (0.05, ()),
    ),
    Kind.MIDDLE: ((0.1, (Form.INITIAL,)), (0.04, ())),
    Kind.FAMILY: (*_SPELLING, (0.05, ())),
    Kind.PARENT: (*_WORDS, (0.1, (Form.FIRST, Form.LAST))),
    Kind.BIRTH_DATE: (
        (0.05, (Form.MONTH_DAY,)),
        (0.04, (Form.YEAR, Form.YEAR_MONTH)),
        (0.025, (Form.YEAR, Form.YEAR_DAY)),
        (0.04, (Form.YEAR,)),
        (0.06, ()),
    ),
    Kind.SEX: ((0.03, ()),),
    Kind.STREET: _WORDS,
    Kind.POSTCODE: _ENDINGS,
    Kind.PLACE: _ENDINGS,
    Kind.PHONE: _HALVES,
    Kind.EMAIL: _HALVES,
    Kind.IDENTIFIER: _HALVES,
}
_OTHER: Errors = ((0.1, ()),)


def packed(flags: Flags) -> Words:
    return np.packbits(flags).view(np.uint64)


class SimulatedPairs:
    """Sets of pairs are packed bits. Each pair of parties gets a share of the pairs."""

    def __init__(
        self, kinds: Mapping[str, Kind], gaps: Mapping[str, Sequence[float]], harshness: float = 1
    ) -> None:
        """`gaps` gives each field's share of missing values in each party."""
        random = np.random.default_rng(0)
        severity = harshness * random.choice(_SEVERITIES, PAIRS)
        parties = list(itertools.combinations(range(max(map(len, gaps.values()))), 2)) or [(0, 0)]
        sides = np.array(parties)[random.integers(len(parties), size=PAIRS)]
        moved = random.random(PAIRS) < _MOVED
        self.swapped = packed(random.random(PAIRS) < _SWAPPED_NAMES * severity)
        self._kept: dict[tuple[str, Form], Words] = {}
        for name, kind in kinds.items():
            missing = np.maximum(gaps[name], _LEAST_GAPS)
            usable = (random.random((PAIRS, 2)) >= missing[sides]).all(axis=1)
            if kind in HOME:
                usable &= ~moved
            errors = _ERRORS.get(kind, _OTHER)
            bounds = np.cumsum([rate for rate, _ in errors])
            error = np.searchsorted(bounds, random.random(PAIRS) / severity)
            for form in Form:
                survives = np.array([form in forms for _, forms in errors] + [True])
                self._kept[name, form] = packed(usable & survives[error])

    def agreeing(self, features: Iterable[tuple[str, Form]]) -> Words:
        """The pairs that agree on some fields in these forms, unless their names are swapped."""
        return reduce(np.bitwise_and, (self._kept[feature] for feature in features))
