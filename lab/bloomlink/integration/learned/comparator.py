"""The comparator of plaintext, which can see how common each value is."""

import numpy as np
import polars as pl

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.learned.agreement import fill_levels
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Floats
from bloomlink_common.study.agreement import CLOSE, EQUAL
from bloomlink_common.study.vocabulary import TYPICAL_SURPRISE, Kind
from bloomlink_linker.comparison import Comparator, Fields, Vectors
from bloomlink_linker.records.pairs import Pairs
from bloomlink_owner.drafting.estimate_u import RANDOM_PAIRS, u_by_level
from bloomlink_owner.drafting.households import UNSHOWN_HOUSEHOLDS, household_share

_RELATIVES_IN_A_BLOCK = 0.5
_HOUSEHOLD_RECORDS = 50_000
_ISSUED = (Kind.IDENTIFIER, Kind.EMAIL, Kind.PHONE)
_OWN_RECORDS = 8
"""An issued value that so few records share is no coincidence."""


class Plaintext(Comparator):
    def __init__(self, pool: Pool) -> None:
        self._pool, attributes = pool, pool.attributes.values()
        equal, self._frequencies = zip(*map(_term_frequencies, attributes), strict=True)
        size = 2, min(RANDOM_PAIRS, 30 * pool.count)
        drawn = Pairs(*np.random.default_rng(0).integers(pool.count, size=size, dtype=np.int32))
        drawn = drawn[drawn.left != drawn.right]
        self.fill(drawn, vectors := Vectors.unknown(len(drawn), len(equal)))
        u = np.array([u_by_level(*each) for each in zip(equal, vectors.levels.T, strict=True)])
        kinds = tuple(attribute.kind for attribute in attributes)
        self.fields = Fields(
            tuple(pool.attributes), kinds, u, _households(pool), _RELATIVES_IN_A_BLOCK
        )

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        fill_levels(self._pool, pairs, vectors.levels)

    def term_frequency(self, pairs: Pairs, vectors: Vectors) -> Floats:
        factor = np.ones(len(pairs))
        for attribute, level, frequency in zip(
            self._pool.attributes.values(), vectors.levels.T, self._frequencies, strict=True
        ):
            at = np.flatnonzero((level == EQUAL) | (level == CLOSE))
            left, right = pairs[at].sides(attribute.codes)
            commoner = np.maximum(frequency[left], frequency[right])
            factor[at] *= np.where(level[at] == EQUAL, commoner, np.sqrt(commoner))
        return factor


def _term_frequencies(attribute: Attribute) -> tuple[float, Floats]:
    """The u of equal values, and each value's own u as a multiple of that."""
    records = np.bincount(attribute.codes, minlength=len(attribute.values)).astype(np.float64)
    records[MISSING] = 0
    own = _OWN_RECORDS if attribute.kind in _ISSUED else 1
    total, others = records.sum(), np.maximum(records - own, 0)
    typical = 2.0 ** TYPICAL_SURPRISE[attribute.kind]
    equal = float((records @ others + 1) / (total * (total - 1) + typical))
    unseen = min(1.0, equal * total)
    return equal, (others + unseen) / (total + unseen / equal) / equal


def _households(pool: Pool) -> float:
    drawn = np.random.default_rng(0).permutation(pool.count)[:_HOUSEHOLD_RECORDS]
    attributes = pool.attributes.values()
    frame = pl.DataFrame({a.name: a.values.column.gather(a.codes[drawn]) for a in attributes})
    kinds = {attribute.name: attribute.kind for attribute in attributes}
    share = household_share(
        frame.select(pl.all().replace("", None)), kinds, len(drawn) / pool.count
    )
    return UNSHOWN_HOUSEHOLDS if share is None else share
