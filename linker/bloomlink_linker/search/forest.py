"""One scan's forest: it grows a tree at a time, and keeps only the pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bloomlink_common import progress
from bloomlink_common.arrays import Indexes
from bloomlink_common.kernels import in_threads, thread_count
from bloomlink_linker.search.exact import leaf_pairs, scan_leaves, scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.pairs import Pairs, pack, union, unpack
from bloomlink_linker.search.trees import Seeds, grow_tree

_MOST_AT_ONCE = 16  # each tree in the making holds about 30 bytes a row


@dataclass
class Forest:
    seeds: Seeds
    floor: float
    keep: int
    threads: int | None
    pairs: Pairs = field(default_factory=lambda: union([]))
    trees: int = 0
    compared: int = 0
    exact: bool = False

    def grow(self, filters: Filters, most: int, enough: Callable[[Pairs], bool]) -> None:
        """Add up to `most` trees, showing each one's pairs to `enough` until it says so.

        Threads grow trees ahead, and any past the last are dropped, so they change no result.
        """

        def search(tree: int) -> tuple[Pairs, int]:
            leaves = grow_tree(filters, filters.present, self.seeds, tree)
            groups = leaves.groups()
            return leaf_pairs(filters, leaves, groups, self.floor, self.keep), leaves.compared

        at_once = min(thread_count(self.threads), _MOST_AT_ONCE)
        last, fresh = self.trees + most, []
        with progress.bar(f"Growing trees {self.trees + 1} to {last}", most) as advance:
            while self.trees < last:
                numbers = range(self.trees, min(self.trees + at_once, last))
                for pairs, compared in in_threads(search, numbers, at_once):
                    fresh.append(pairs)
                    self.trees += 1
                    self.compared += compared
                    advance(1)
                    if enough(pairs):
                        last = self.trees
                        break
                if sum(map(len, fresh)) > 4 * len(filters.words) + len(self.pairs):
                    self._add(filters, fresh)
                    fresh = []
        self._add(filters, fresh)

    def scan_rows(self, filters: Filters, rows: Indexes) -> None:
        """Add all the pairs of a few rows."""
        found = scan_queries(filters, rows, filters.present, self.floor, self.keep, self.threads)
        self._add(filters, [pack(found.query, found.target)])
        self.compared += len(rows) * len(filters.present)

    def scan_all(self, filters: Filters) -> None:
        """Do without trees."""
        leaf = Leaves.single(filters.present)
        self.pairs = scan_leaves(filters, leaf, self.floor, self.keep, self.threads)
        self.compared += leaf.compared
        self.exact = True

    def _add(self, filters: Filters, parts: list[Pairs]) -> None:
        self.pairs = strongest(filters, union([self.pairs, *parts]), self.keep)


def strongest(filters: Filters, pairs: Pairs, keep: int) -> Pairs:
    """Of a sorted set, each row's best `keep` pairs with later rows, as the exact scan has them."""
    left, right = unpack(pairs)
    full = np.zeros(len(filters.words), np.bool_)
    full[left[keep:][left[keep:] == left[:-keep]]] = True
    rivals = np.flatnonzero(full[left])
    if not len(rivals):
        return pairs
    left, right = left[rivals], right[rivals]
    # One stable sort by row and then by Dice. Two values of Dice differ by more than 2^-35.
    badness = ((1 - filters.dice(left, right)) * (2**35 - 1)).astype(np.int64)
    ranked = rivals[np.argsort(left.astype(np.int64) << 35 | badness, kind="stable")]
    return np.delete(pairs, ranked[keep:][left[keep:] == left[:-keep]])
