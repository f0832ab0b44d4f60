"""How often strangers agree, given a guess at which records are one person."""

from dataclasses import dataclass

import numpy as np

from bloomlink.integration.attributes import MISSING, Attribute, Pool
from bloomlink.integration.distances import Pairs
from bloomlink_common.agreement import EQUAL, LEVELS
from bloomlink_common.arrays import Floats, Indexes, Levels
from bloomlink_common.vocabulary import TYPICAL_SURPRISE

_RANDOM_PAIRS = 100_000


@dataclass(frozen=True)
class Chance:
    by_level: Floats
    """Shape (attributes, levels)."""
    commonness: list[Floats]
    """For each attribute's values: how much likelier than usual a stranger is to share it."""


def random_pairs(count: int) -> Pairs:
    size = min(_RANDOM_PAIRS, 30 * count)
    return Pairs(*np.random.default_rng(0).integers(count, size=(2, size), dtype=np.int32))


def chance_of(pool: Pool, person: Indexes, drawn: Pairs, levels: Levels) -> Chance:
    """`levels` are those of the pairs drawn at random."""
    levels = levels[np.not_equal(*drawn.sides(person))]
    by_level = np.empty((len(pool.attributes), LEVELS))
    commonness = []
    for row, attribute, column in zip(by_level, pool.attributes.values(), levels.T, strict=True):
        equal, shared = _shared(attribute, person)
        counts = np.bincount(column + 1, minlength=LEVELS + 1)[1:] + 0.0
        # Too few pairs are drawn to see how seldom long values are similar.
        unseen = np.minimum(0.5 / (counts.sum() + 10), equal * np.array([0, 30, 300, 3000, 1e12]))
        row[:] = counts / (counts.sum() + 1) + unseen
        row[EQUAL] = equal
        commonness.append(shared / equal)
    return Chance(by_level / by_level.sum(axis=1, keepdims=True), commonness)


def _shared(attribute: Attribute, person: Indexes) -> tuple[float, Floats]:
    """The chance that a stranger has a record's value: on average, and for each value."""
    width = len(attribute.values)
    held = np.sort(person.astype(np.int64) * width + attribute.codes)
    people = np.bincount(held[np.diff(held, prepend=-1) != 0] % width, minlength=width) + 0.0
    people[MISSING] = 0
    total = max(people.sum(), 1)
    typical = 2.0 ** -TYPICAL_SURPRISE[attribute.kind]
    equal = float(people @ (people - 1) + 1) / (total * (total - 1) + 1 / typical)
    unseen = min(1.0, equal * total)
    return equal, (np.maximum(people - 1, 0) + unseen) / (total + unseen / equal)
