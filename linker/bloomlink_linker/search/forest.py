"""One scan's forest over one scope. It grows in rounds, and keeps only the pairs."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_linker.search.exact import comparisons, group_pairs
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.pairs import PackedPairs, pack, unpack
from bloomlink_linker.search.scope import Guests
from bloomlink_linker.search.sketches import sketches_of
from bloomlink_linker.search.trees import grow_tree

ROUND = 8
"""The trees that share their sketches."""

_KEPT_IN_A_LEAF = 16
_PAIRS_IN_A_TASK = 1 << 16


@dataclass(frozen=True)
class Found:
    pairs: PackedPairs
    """Sorted, and at or above the floor."""
    times: Bytes
    """How many of the round's trees found each."""
    compared: int


@dataclass(frozen=True)
class Forest:
    """What decides its trees, so that any machine can grow any round of them."""

    rows: Indexes
    guests: Guests
    floor: float
    bar: float
    """The Dice that a pair's sketches must reach before its filters are compared."""
    leaf_size: int
    max_depth: int | None

    def grow(
        self, words: Words, trees: range, threads: int | None = 1, room: Words | None = None
    ) -> Found:
        """Grow some trees of one round."""
        sketches = sketches_of(words, self.rows, trees.start // ROUND, threads, room)

        def search(tree: int) -> tuple[PackedPairs, int]:
            leaves = grow_tree(sketches, sketches.present, tree, self.leaf_size, self.max_depth)
            groups = self.guests.groups(leaves)
            pairs = group_pairs(sketches, leaves.rows, groups, self.bar, _KEPT_IN_A_LEAF)
            return pairs, int(comparisons(groups).sum())

        parts, compared = zip(*in_threads(search, trees, threads), strict=True)
        pairs, times = np.unique(np.concatenate(parts), return_counts=True)
        filters = Filters(words, self.rows)

        def confirm(span: slice) -> Integers:
            left, right = (self.rows[side] for side in unpack(pairs[span]))
            near = np.flatnonzero(filters.dice(left, right) >= self.floor)
            return np.stack([pack(left[near], right[near]), times[span][near]])

        confirmed = in_threads(confirm, spans(len(pairs), _PAIRS_IN_A_TASK), threads)
        pairs, times = np.hstack([np.empty((2, 0), np.int64), *confirmed])
        order = np.argsort(pairs)
        return Found(pairs[order], times[order].astype(np.uint8), sum(compared))
