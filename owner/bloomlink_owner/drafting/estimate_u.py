"""How often two strangers agree on a value, judged from a file that may repeat people."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Floats, Integers, Levels, Words
from bloomlink_common.study.agreement import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    LEVELS,
    NEAR,
    UNKNOWN,
    levels_by_distance,
)

RANDOM_PAIRS = 60_000
_USUALLY_SIMILAR = np.array([100, 3_000, 100_000])
"""Close, near and far values are seldom more than so many times as common as equal ones."""


def codes(values: pl.Series) -> Integers:
    """A number for each distinct value, and 0 for a missing one."""
    ranks = values.hash().rank("dense") * values.is_not_null()
    return ranks.to_numpy().astype(np.int64)


def neighbours(code: Integers) -> tuple[Integers, Integers, Floats]:
    """A chain through each group of equal values, and how many pairs each link stands for."""
    order = np.sort(code << 32 | np.arange(len(code))) & 0xFFFFFFFF
    left, right = order[:-1], order[1:]
    equal = (code[left] == code[right]) & (code[left] > 0)
    return left[equal], right[equal], np.bincount(code)[code[left[equal]]] / 2


def chance_equal(code: Integers, witnesses: Sequence[Words], typical: float) -> float:
    """The chance of equal values, among the pairs that the witnesses show to be strangers."""
    left, right, weight = neighbours(code)
    present = np.flatnonzero(code)
    if len(present) < 2:
        return typical
    one, other = np.random.default_rng(0).choice(present, (2, 1_000))
    pairs = len(present) * (len(present) - 1) / 2 * _strangers(one, other, witnesses).mean()
    return float((weight[_strangers(left, right, witnesses)].sum() + 1) / (pairs + 1 / typical))


def u_by_level(equal: float, levels: Levels) -> Floats:
    """The u of each level, from that of equal values and the levels of some random pairs."""
    counts = np.bincount(levels + 1, minlength=LEVELS + 1)[1 : LEVELS + 1]
    # Too few pairs are drawn to show how seldom long values are merely similar.
    u: Floats = counts / (counts.sum() + 10)
    u[CLOSE:DIFFERENT] += np.minimum(0.5 / (counts.sum() + 10), equal * _USUALLY_SIMILAR)
    u[EQUAL], u[DIFFERENT] = equal, max(u[DIFFERENT], 0.02)
    u /= u.sum()
    return u


def u_of_filters(filters: Words, witnesses: Sequence[Words], equal: float) -> Floats:
    """`u_by_level` for a field's filters, among pairs that the witnesses show to be strangers."""
    present = np.flatnonzero(filters.any(axis=1))
    draws = min(RANDOM_PAIRS, len(present) ** 2 // 2)
    left, right = np.random.default_rng(0).choice(present, (2, draws))
    level = levels_of(filters, left, right)
    alike = np.flatnonzero(level < DIFFERENT)
    related = alike[(left == right)[alike] | ~_strangers(left[alike], right[alike], witnesses)]
    strangers = _strangers(left[:1_000], right[:1_000], witnesses).mean() if draws else 0
    level[related] = UNKNOWN
    level[np.flatnonzero(level == DIFFERENT)[round(strangers * (draws - len(alike))) :]] = UNKNOWN
    return u_by_level(equal, level)


def levels_of(filters: Words, left: Integers, right: Integers) -> Levels:
    distance = np.bitwise_count(filters.take(left, 0) ^ filters.take(right, 0)).sum(axis=1)
    present = (filters[left, 0] != 0) & (filters[right, 0] != 0)
    return np.where(present, levels_by_distance(64 * filters.shape[1])[distance], DIFFERENT + 1)


def _strangers(left: Integers, right: Integers, witnesses: Sequence[Words]) -> Flags:
    """The pairs that are near on no witness, and differ on two if there are three."""
    levels = np.array([levels_of(filters, left, right) for filters in witnesses], np.int8)
    levels = levels.reshape(len(witnesses), len(left))
    differing = (levels == DIFFERENT).sum(axis=0)
    strangers: Flags = (levels > NEAR).all(axis=0) & (differing >= min((len(levels) + 1) // 2, 2))
    return strangers
