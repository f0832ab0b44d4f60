"""How often two strangers agree on a value, judged from a file that may repeat people."""

import numpy as np
import polars as pl

from bloomlink_common.agreement import LEVELS, agreement_level
from bloomlink_common.arrays import Flags, Floats, Integers, Words

_RANDOM_PAIRS = 100_000


def codes(values: pl.Series) -> Integers:
    """A number for each distinct value, and 0 for a missing one."""
    return values.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def neighbours(code: Integers) -> tuple[Integers, Integers, Floats]:
    """A chain through each group of equal values, and how many pairs each link stands for."""
    order = np.argsort(code, kind="stable")
    left, right = order[:-1], order[1:]
    equal = (code[left] == code[right]) & (code[left] > 0)
    return left[equal], right[equal], np.bincount(code)[code[left[equal]]] / 2


def chance_equal(code: Integers, witnesses: list[Integers], typical: float) -> float:
    """The chance of equal values. Pairs that also agree on a witness are not strangers."""
    left, right, weight = neighbours(code)
    present = int(np.count_nonzero(code))
    equal = weight[_strangers(left, right, witnesses)].sum()
    return float((equal + 1) / (present * (present - 1) / 2 + 1 / typical))


def chance_unequal(filters: Words, bits: int, witnesses: list[Integers]) -> Floats:
    """The chance of each level, among random strangers whose filters differ somewhat or not."""
    present = np.flatnonzero(filters.any(axis=1))
    left, right = np.random.default_rng(0).choice(present, (2, _RANDOM_PAIRS))
    kept = (left != right) & _strangers(left, right, witnesses)
    distance = np.bitwise_count(filters[left[kept]] ^ filters[right[kept]]).sum(axis=1)
    counts = np.bincount(agreement_level(1 - 2 * distance / bits), minlength=LEVELS)
    draws = min(len(distance), len(present) ** 2 // 2)
    chance: Floats = (counts * draws / max(len(distance), 1) + 0.5) / (draws + 10)
    return chance


def _strangers(left: Integers, right: Integers, witnesses: list[Integers]) -> Flags:
    strangers = np.ones(len(left), np.bool_)
    for code in witnesses:
        strangers &= (code[left] != code[right]) | (code[left] == 0)
    return strangers
