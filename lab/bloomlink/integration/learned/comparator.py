"""The comparator of plaintext, which can see how common each value is."""

import numpy as np
import polars as pl

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.learned.agreement import fill_levels
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.comparison import Comparator, Fields, Vectors
from bloomlink_linker.comparison.term_frequencies import Bits, fill_rarity, value_rarity
from bloomlink_linker.records.pairs import Pairs
from bloomlink_owner.drafting.estimate_u import RANDOM_PAIRS, u_by_level
from bloomlink_owner.drafting.households import (
    UNSHOWN_HOUSEHOLDS,
    household_share,
    shared_by_relatives,
)
from bloomlink_owner.drafting.sample import capacity

_RELATIVES_IN_A_BLOCK = 0.5
_HOUSEHOLD_RECORDS = 50_000


class Plaintext(Comparator):
    def __init__(self, pool: Pool) -> None:
        self._pool, attributes = pool, pool.attributes.values()
        equal, self._rarity = zip(*map(_rarity, attributes), strict=True)
        size = 2, min(RANDOM_PAIRS, 30 * pool.count)
        drawn = Pairs(*np.random.default_rng(0).integers(pool.count, size=size, dtype=np.int32))
        drawn = drawn[drawn.left != drawn.right]
        fill_levels(pool, drawn, levels := np.empty((len(drawn), len(equal)), np.int8))
        u = np.array([u_by_level(*each) for each in zip(equal, levels.T, strict=True)])
        kinds = tuple(attribute.kind for attribute in attributes)
        bases = [attribute.field.base for attribute in attributes]
        shared, households = _relatives(pool)
        self.fields = Fields(
            tuple(pool.attributes),
            kinds,
            u,
            households,
            _RELATIVES_IN_A_BLOCK,
            shared,
            tuple(bases),
        )

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        fill_levels(self._pool, pairs, vectors.levels)
        self.fields.keep_finest(vectors.levels)
        fill_rarity(vectors, (np.minimum(*pairs.sides(rarity)) for rarity in self._rarity))


def _rarity(attribute: Attribute) -> tuple[float, Bits]:
    """The u of equal values, and how much rarer each record's is."""
    most = capacity(attribute.values.column[1:])
    equal, rarity = value_rarity(attribute.counts, attribute.kind, most)
    return equal, rarity[attribute.codes]


def _relatives(pool: Pool) -> tuple[float | None, float]:
    """The share of relatives who carry one identifier, and of people who have a relative."""
    drawn = np.random.default_rng(0).choice(pool.count, min(pool.count, _HOUSEHOLD_RECORDS), False)
    attributes = pool.attributes.values()
    frame = pl.DataFrame({a.name: a.values.column.gather(a.codes[drawn]) for a in attributes})
    frame = frame.select(pl.all().replace("", None))
    kinds = {each.name: each.kind for each in sorted(attributes, key=lambda a: a.present.sum())}
    numbers = (
        shared_by_relatives(frame, kinds, a.name) for a in attributes if a.kind is Kind.IDENTIFIER
    )
    share = household_share(frame, kinds, len(drawn) / pool.count)
    return max(filter(None, numbers), default=None), UNSHOWN_HOUSEHOLDS if share is None else share
