"""Term frequencies: agreement on a common value is weaker evidence than on a rare one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Integers
from bloomlink_common.study.agreement import CLOSE, EQUAL
from bloomlink_common.study.vocabulary import ISSUED, TYPICAL_SURPRISE, Kind
from bloomlink_linker.comparison.comparator import Vectors

Bits = NDArray[np.float32]
OWN_RECORDS = 8
"""So few records with one value may be one person's. If it is issued, they are."""
_MOST_BITS = 16


def value_rarity(records: Integers, kind: Kind, most_bits: float = 64) -> tuple[float, Bits]:
    """From each value's number of records: the u of equal values, and how much rarer each is.

    `most_bits` is the most that so short a value can tell.
    """
    typical = 2.0 ** min(TYPICAL_SURPRISE[kind], most_bits)
    total = float(records.sum())
    # Short numbers repeat by chance, and long ones only because a person does.
    own = OWN_RECORDS if kind in ISSUED and typical > total * OWN_RECORDS**2 else 1
    others = np.maximum(records - own, 0).astype(np.float64)
    equal = float((records @ others + 1) / (total * (total - 1) + typical))
    unseen = min(1.0, equal * max(total, 1))
    return equal, np.log2(equal * (total + unseen / equal) / (others + unseen)).astype(np.float32)


def fill_rarity(vectors: Vectors, by_field: Iterable[Bits]) -> None:
    """`by_field` has, for each field, the rarity of each pair's commoner value."""
    total = np.zeros(len(vectors.rarity), np.float32)
    for level, rarity in zip(vectors.levels.T, by_field, strict=True):
        total += rarity * (level == EQUAL) + rarity / 2 * (level == CLOSE)
    vectors.rarity[:] = total.round().clip(-_MOST_BITS, _MOST_BITS)
