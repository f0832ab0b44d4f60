"""Which errors a file's own duplicates show, as the forms of a value that each leaves alone."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations, product

import numpy as np

from bloomlink_common.arrays import Integers
from bloomlink_common.study.agreement import DIFFERENT, FAR
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import HOME, PERSONAL, Form
from bloomlink_owner.drafting.estimate_u import levels_of, neighbours
from bloomlink_owner.drafting.sample import Sample, joined
from bloomlink_owner.drafting.simulated_pairs import Errors

FEWEST_DUPLICATES = 20
_FEWEST_ERRORS = 3
_MOST_PAIRS = 5_000
_SEARCHED_FIELDS = 4
_SKIPPED_FORMS = (Form.WHOLE, Form.INITIAL, Form.ROOT, Form.YEAR)
_MOST_FALSE, _FALSE_SHARE = 0.2, 0.2
"""An agreement pattern shows duplicates if other people would have it this seldom, or would make
up only this share of its pairs."""


def duplicate_pairs(
    sample: Sample, surprise: Mapping[str, tuple[float, ...]]
) -> tuple[Integers, Integers]:
    """Pairs that share parts of two fields, and resemble each other too much to be two people."""
    fields = sample.telling
    parts = [
        [sample.codes(field, form) for form in field.forms_of_value if form not in _SKIPPED_FORMS]
        or [sample.codes(field)]
        for field in fields[:_SEARCHED_FIELDS]
    ]
    found = [np.empty(0, np.int64)]
    for key in (key for two in combinations(parts, 2) for key in product(*two)):
        left, right, _ = neighbours(joined(list(key)))
        found.append(left << 32 | right)
    left, right = np.divmod(np.unique(np.concatenate(found)), 1 << 32)
    if not len(left):
        return left, right
    levels = np.array([levels_of(sample.filters[f], left, right) for f in fields], np.int8)
    patterns, pattern, count = np.unique(levels, axis=1, return_inverse=True, return_counts=True)
    bits = np.array(
        [np.append(surprise[f.name], (0, 0))[own] for f, own in zip(fields, patterns, strict=True)]
    )
    personal, home = (np.isin([f.kind for f in fields], kinds) for kinds in (PERSONAL, HOME))
    in_all = bits[~home].sum(axis=0) + bits[home].max(axis=0, initial=0)
    rows = len(sample.frame)
    false = rows**2 / 2 * 2**-in_all + rows * 2 ** -bits[personal].sum(axis=0)
    related = np.isin(patterns[personal], (FAR, DIFFERENT)).any(axis=0)
    same = np.flatnonzero(
        (~related & (false < np.maximum(_MOST_FALSE, _FALSE_SHARE * count)))[pattern]
    )
    same = same[:: 1 + len(same) // _MOST_PAIRS]
    return left[same], right[same]


def error_rates(sample: Sample, field: Field, pairs: tuple[Integers, Integers]) -> Errors:
    """Each kind of error that several of the pairs have in a field, with its rate."""
    whole, *forms = (sample.codes(field, form)[np.stack(pairs)] for form in field.forms_of_value)
    known = (whole > 0).all(axis=0)
    if known.sum() < FEWEST_DUPLICATES:
        return ()
    wrong = np.flatnonzero(known & (whole[0] != whole[1]))
    kept = zip(*((left == right)[wrong].tolist() for left, right in forms), strict=True)
    kinds = Counter(kept) if forms else Counter({(): len(wrong)})
    return tuple(
        (
            round(count / int(known.sum()), 2),
            tuple(form for form, same in zip(field.forms_of_value[1:], kind, strict=True) if same),
        )
        for kind, count in sorted(kinds.items())
        if count >= _FEWEST_ERRORS
    )
