"""How often strangers agree on each attribute, and on each of its values."""

from dataclasses import dataclass

import numpy as np

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.levels import agreement
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Floats
from bloomlink_common.study.agreement import EQUAL, LEVELS
from bloomlink_common.study.vocabulary import TYPICAL_SURPRISE, Kind

_RANDOM_PAIRS = 100_000
_ISSUED = (Kind.IDENTIFIER, Kind.EMAIL, Kind.PHONE)
_OWN_RECORDS = 8
"""An issued value that so few records share is no coincidence."""
_AT_MOST = np.array([1, 30, 300, 3_000, 1e12])
"""A level that no random pair reached is at most so many times as common as equal values."""


@dataclass(frozen=True)
class Chance:
    by_level: Floats
    """Shape (attributes, levels)."""
    commonness: list[Floats]
    """For each attribute's values: how much likelier than usual a stranger is to share it."""


def chance_of(pool: Pool, threads: int | None) -> Chance:
    size = 2, min(_RANDOM_PAIRS, 30 * pool.count)
    left, right = np.random.default_rng(0).integers(pool.count, size=size, dtype=np.int32)
    levels = agreement(pool, Pairs(left[left != right], right[left != right]), threads)
    by_level = np.empty((len(pool.attributes), LEVELS))
    commonness = []
    for row, attribute, column in zip(by_level, pool.attributes.values(), levels.T, strict=True):
        equal, by_value = _shared(attribute)
        counts = np.bincount(column + 1, minlength=LEVELS + 1)[1:]
        unseen = np.minimum(0.5 / (counts.sum() + 10), equal * _AT_MOST)
        row[:] = counts / (counts.sum() + 1) + unseen
        row[EQUAL] = equal
        commonness.append(by_value / equal)
    return Chance(by_level / by_level.sum(axis=1, keepdims=True), commonness)


def _shared(attribute: Attribute) -> tuple[float, Floats]:
    """The chance that another record has a record's value: on average, and for each value."""
    records = np.bincount(attribute.codes, minlength=len(attribute.values)).astype(np.float64)
    records[MISSING] = 0
    own = _OWN_RECORDS if attribute.kind in _ISSUED else 1
    total, others = records.sum(), np.maximum(records - own, 0)
    typical = 2.0 ** TYPICAL_SURPRISE[attribute.kind]
    equal = float((records @ others + 1) / (total * (total - 1) + typical))
    unseen = min(1.0, equal * total)
    return equal, (others + unseen) / (total + unseen / equal)
