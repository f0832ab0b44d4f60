"""Which parties hold each record, and how many times."""

from dataclasses import dataclass

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink_common.arrays import Bytes, Floats, Integers
from bloomlink_linker.model.fellegi_sunter import strata

_MOST_COPIES = 16
"""Further copies of a record say more about a faulty export than about people."""


@dataclass(frozen=True)
class Holdings:
    sizes: Floats
    """The rows of each party, as the model counts them."""
    holders: Integers
    """Shape (records,): a bit for each party that holds the record."""
    rows: Integers
    """Shape (records,)."""
    parties: Bytes
    """The party of each row, with the rows in the order of their records."""

    @classmethod
    def of(cls, pool: Pool, party: Bytes) -> "Holdings":
        rows = np.bincount(pool.record)
        parties = np.sort(pool.record.astype(np.int64) << 8 | party).astype(np.uint8)
        holders = np.bitwise_or.reduceat(1 << parties.astype(np.int64), np.cumsum(rows) - rows)
        counted = np.minimum(_MOST_COPIES / rows, 1)[pool.record]
        return cls(np.bincount(party, counted).astype(np.float64), holders, rows, parties)

    def row_pairs(self, pairs: Pairs) -> Floats:
        """How many pairs of rows each pair of records stands for."""
        left, right = pairs.sides(np.minimum(self.rows, _MOST_COPIES))
        count: Floats = np.where(pairs.left == pairs.right, left * (left - 1) / 2, left * right)
        return count

    def drawn_strata(self, pairs: Pairs, random: np.random.Generator) -> Integers:
        """The two parties of one of those pairs of rows, drawn at random."""
        left, right = pairs.sides(self.rows)
        same = pairs.left == pairs.right
        one, other = random.integers(left), random.integers(right - same)
        other += same & (other >= one)
        starts = pairs.sides(np.cumsum(self.rows) - self.rows)
        parties = self.parties[starts[0] + one], self.parties[starts[1] + other]
        return strata(*parties, len(self.sizes))

    def telling_strata(self, pairs: Pairs) -> Integers:
        """A party that holds both records, if there is one: it may be known not to repeat people.

        For a record's own rows, that is the first and the last party to hold it.
        """
        left, right = pairs.sides(self.holders)
        both = (left & right) * (pairs.left != pairs.right)
        left, right = np.where(both, both, left & -left), np.where(both, both, right)
        return strata(_highest_bit(left), _highest_bit(right), len(self.sizes))

    def exclusive(self, linked: Pairs) -> Integers:
        """For each record, a bit for each holder that seems to hold every person only once."""
        left, right = linked.sides(self.holders)
        repeats = np.bitwise_count(left) < self.rows[linked.left]
        shared = np.where(linked.left == linked.right, left * repeats, left & right)
        return self.holders & ~int(np.bitwise_or.reduce(shared))


def _highest_bit(masks: Integers) -> Bytes:
    return (np.frexp(masks)[1] - 1).astype(np.uint8)
