"""Records in the clear as the core's nodes. Equal rows are one node even across parties."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink_common.arrays import Bytes, Integers
from bloomlink_linker.records.nodes import MOST_COPIES, Nodes, strata
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Party


@dataclass(frozen=True)
class PooledNodes(Nodes):
    row_parties: Bytes
    """The party of each row, with the rows in the order of their nodes."""
    starts: Integers
    """Where each node's rows begin there."""
    masks: Integers

    @classmethod
    def pooled(cls, pool: Pool, parties: tuple[Party, ...], party: Bytes) -> Self:
        copies = np.bincount(pool.record)
        starts = np.cumsum(copies) - copies
        ordered = np.sort(pool.record.astype(np.int64) << 8 | party).astype(np.uint8)
        masks = np.bitwise_or.reduceat(1 << ordered.astype(np.int64), starts)
        counted = np.minimum(MOST_COPIES / copies, 1)[pool.record]
        sizes = np.bincount(party, counted, len(parties)).astype(np.float64)
        return cls(parties, ordered[starts], copies, sizes, ordered, starts, masks)

    @property
    def holders(self) -> Integers:
        return self.masks

    def strata(self, pairs: Pairs) -> Integers:
        """A party that holds both records, if there is one: it may be known not to repeat people.

        For a record's own rows, that is the first and the last party to hold it.
        """
        left, right = pairs.sides(self.masks)
        both = (left & right) * (pairs.left != pairs.right)
        left, right = np.where(both, both, left & -left), np.where(both, both, right)
        return strata(_highest_bit(left), _highest_bit(right), len(self.parties))

    def sampled_strata(self, pairs: Pairs) -> Integers:
        """The two parties of one of the pairs of rows, drawn at random."""
        random, same = np.random.default_rng(0), pairs.left == pairs.right
        left, right = pairs.sides(self.copies)
        one, other = random.integers(left), random.integers(right - same)
        other += same & (other >= one)
        left, right = pairs.sides(self.starts)
        return strata(
            self.row_parties[left + one], self.row_parties[right + other], len(self.parties)
        )


def _highest_bit(masks: Integers) -> Bytes:
    return (np.frexp(masks)[1] - 1).astype(np.uint8)
