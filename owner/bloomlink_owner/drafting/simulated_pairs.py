"""Simulated pairs of records of one person, and which features survive their errors.

The rates are round figures for administrative data in general. They only rank keys: the
linker learns each study's real rates from the uploads.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Words
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import DATES, HOME, Form, Kind

PAIRS = 1 << 14
_SEVERITIES = (0.1, 0.2, 0.4, 0.8, 3.0)
"""Errors come in clumps: some records are written down with far less care than others."""
MOVED = 0.1
_SWAPPED_NAMES = 0.02
_OTHER_SORT = 0.3
"""Two parties may hold different sorts of number, which no one file can show."""
_ASSUMED_SHARE = 0.6
"""Duplicates show only the errors that still let them be found, so much of the rest stays."""
_MOST_WRONG = 0.9
_LEAST_GAPS = 0.05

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
_DATE: Errors = (
    (0.05, (Form.MONTH_DAY,)),
    (0.04, (Form.YEAR, Form.YEAR_MONTH)),
    (0.025, (Form.YEAR, Form.YEAR_DAY)),
    (0.04, (Form.YEAR,)),
    (0.06, ()),
)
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
    **dict.fromkeys(DATES, _DATE),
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


@cache
def percentiles(name: str) -> Floats:
    """For each pair, from 0 to 1: how rare its person's value of a field is."""
    return np.random.default_rng(list(name.encode())).random(PAIRS)


class SimulatedPairs:
    """Sets of pairs are packed bits. Each pair of parties gets a share of the pairs."""

    def __init__(
        self,
        fields: Sequence[Field],
        gaps: Mapping[str, Sequence[float]],
        harshness: float = 1,
        shown: Mapping[str, Errors] | None = None,
        movers: float = MOVED,
    ) -> None:
        """`gaps` gives each field's share of missing values in each party, and `shown` its
        errors in the parties' own duplicates.
        """
        random = np.random.default_rng(0)
        severity = harshness * random.choice(_SEVERITIES, PAIRS)
        parties = list(itertools.combinations(range(max(map(len, gaps.values()))), 2)) or [(0, 0)]
        sides = np.array(parties)[random.integers(len(parties), size=PAIRS)]
        moved = random.random(PAIRS) < movers
        self.swapped = packed(random.random(PAIRS) < _SWAPPED_NAMES * severity)
        self._kept: dict[tuple[str, Form], Words] = {}
        # A coarse field has the errors of its fine one, and is missing only where that is.
        draws = {f.base: (random.random((PAIRS, 2)), random.random(PAIRS)) for f in fields}
        for field in fields:
            filled, luck = draws[field.base]
            usable = (filled >= np.maximum(gaps[field.name], _LEAST_GAPS)[sides]).all(axis=1)
            if field.kind in HOME:
                usable &= ~moved
            if field.kind in (Kind.IDENTIFIER, Kind.PHONE):
                usable &= percentiles(f"sort of {field.base}") >= _OTHER_SORT
            errors = _ERRORS.get(field.kind, _OTHER)
            if own := (shown or {}).get(field.base):
                errors = tuple((rate * _ASSUMED_SHARE, kept) for rate, kept in errors) + own
            bounds = np.cumsum([rate for rate, _ in errors])
            error = np.searchsorted(bounds, luck / np.minimum(severity, _MOST_WRONG / bounds[-1]))
            for form in Form:
                like = _like(field) if form is Form.WHOLE else form
                survives = np.array([like in forms for _, forms in errors] + [True])
                self._kept[field.name, form] = packed(usable & survives[error])

    def agreeing(self, features: Iterable[tuple[str, Form]]) -> Words:
        """The pairs that agree on some fields in these forms, unless their names are swapped."""
        return reduce(np.bitwise_and, (self._kept[feature] for feature in features))


def _like(field: Field) -> Form:
    """The form of the fine field that survives the same errors as this whole field."""
    keep = field.coarse.keep if field.coarse else 0
    if field.kind in DATES:
        return {4: Form.YEAR, 6: Form.YEAR_MONTH}.get(keep, Form.WHOLE)
    if keep < 0:
        return Form.BACK
    return Form.INITIAL if keep == 1 else Form.HEAD if 0 < keep <= 4 else Form.WHOLE
