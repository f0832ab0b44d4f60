"""Rows divided into leaves. Only rows of the same leaf are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Indexes, Integers
from bloomlink_linker.search.dice_kernel import BLOCK


@dataclass(frozen=True)
class Leaves:
    rows: Indexes
    """One leaf after another, ascending within each."""
    sizes: Integers

    @classmethod
    def single(cls, rows: Indexes) -> Self:
        return cls(rows, np.array([len(rows)], np.int64))

    @property
    def compared(self) -> int:
        """The number of pairs that share a leaf."""
        return int(self.sizes @ (self.sizes - 1)) // 2

    def labels(self, count: int) -> Indexes:
        """The leaf of each of `count` rows, or -1 for a row in none."""
        labels = np.full(count, -1, np.int32)
        labels[self.rows] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return labels

    def groups(self) -> Integers:
        """Groups for `compare`: at most a block of queries, against the rest of their leaf."""
        pieces = -(-self.sizes // BLOCK)
        leaf = np.repeat(np.arange(len(pieces)), pieces)
        piece = np.arange(len(leaf)) - (np.cumsum(pieces) - pieces)[leaf]
        stop = np.cumsum(self.sizes)[leaf]
        start = stop - self.sizes[leaf] + piece * BLOCK
        return np.column_stack([start, np.minimum(start + BLOCK, stop), start, stop])
