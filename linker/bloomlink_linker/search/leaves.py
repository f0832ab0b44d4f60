"""Rows divided into leaves. Only rows of the same leaf are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Indexes, Integers
from bloomlink_linker.search.dice_kernel import BLOCK


@dataclass(frozen=True)
class Leaves:
    rows: Indexes
    """One leaf after another."""
    sizes: Integers

    @classmethod
    def single(cls, rows: Indexes) -> Self:
        return cls(rows, np.array([len(rows)], np.int64))

    def labels(self, count: int) -> Indexes:
        """The leaf of each of `count` rows, or -1 for a row in none."""
        labels = np.full(count, -1, np.int32)
        labels[self.rows] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return labels

    def groups(self, guests: Integers | None = None, *, hosts_only: bool = False) -> Integers:
        """Groups for `compare`: at most a block of queries, against the rest of their leaf.

        Given each leaf's number of `guests`, which come first in it, only those are queries. With
        `hosts_only`, they meet no other guest.
        """
        guests = self.sizes if guests is None else guests
        pieces = -(-guests // BLOCK)
        leaf = np.repeat(np.arange(len(pieces)), pieces)
        piece = np.arange(len(leaf)) - (np.cumsum(pieces) - pieces)[leaf]
        stop = np.cumsum(self.sizes)[leaf]
        first = stop - self.sizes[leaf]
        start, hosts = first + piece * BLOCK, first + guests[leaf]
        targets = hosts if hosts_only else start
        return np.column_stack([start, np.minimum(start + BLOCK, hosts), targets, stop])
