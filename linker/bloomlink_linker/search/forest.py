"""One scan's forest: it grows a tree at a time, and keeps only the pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bloomlink_common.arrays import Floats, Indexes
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads, thread_count
from bloomlink_linker.search.exact import leaf_pairs, scan_leaves, scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.pair_limit import prune
from bloomlink_linker.search.pairs import PackedPairs, pack, union
from bloomlink_linker.search.trees import Seeds, grow_tree

_MOST_AT_ONCE = 16  # each tree in the making holds about 30 bytes a row
_SCOUTS = 2  # these trees go first, to show which rows are in crowds
_CLEARLY_BETTER = 0.02  # than its worst pair, for a row that has no room left


@dataclass
class Forest:
    seeds: Seeds
    floor: float
    keep: int
    threads: int | None
    pairs: PackedPairs = field(default_factory=lambda: union([]))
    trees: int = 0
    compared: int = 0
    exact: bool = False
    _own_floors: Floats | None = None

    def grow(self, filters: Filters, most: int, enough: Callable[[PackedPairs], bool]) -> None:
        """Add up to `most` trees, showing each one's pairs to `enough` until it says so.

        Threads grow trees ahead, and any past the last are dropped, so they change no result.
        """
        last = self.trees + most
        if self.trees < _SCOUTS < last and self._grow_to(filters, _SCOUTS, enough):
            return
        self._grow_to(filters, last, enough)

    def _grow_to(self, filters: Filters, last: int, enough: Callable[[PackedPairs], bool]) -> bool:
        floor = self.floor if self._own_floors is None else self._own_floors

        def search(tree: int) -> tuple[PackedPairs, int]:
            leaves = grow_tree(filters, filters.present, self.seeds, tree)
            groups = leaves.groups()
            return leaf_pairs(filters, leaves, groups, floor, self.keep), leaves.compared

        at_once = min(thread_count(self.threads), _MOST_AT_ONCE)
        done, fresh = False, []
        with progress.bar(
            f"Growing trees {self.trees + 1} to {last}", last - self.trees
        ) as advance:
            while self.trees < last and not done:
                numbers = range(self.trees, min(self.trees + at_once, last))
                for pairs, compared in in_threads(search, numbers, at_once):
                    fresh.append(pairs)
                    self.trees += 1
                    self.compared += compared
                    advance(1)
                    if done := enough(pairs):
                        break
                if sum(map(len, fresh)) > 4 * len(filters.words) + len(self.pairs):
                    self._add(filters, fresh)
                    fresh = []
        self._add(filters, fresh)
        return done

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

    def _add(self, filters: Filters, parts: list[PackedPairs]) -> None:
        self.pairs, cutoffs = prune(filters, union([self.pairs, *parts]), self.keep)
        # Without this, every tree would find and then drop a new handful for each row of a crowd.
        if cutoffs.any():
            self._own_floors = np.where(cutoffs, cutoffs + _CLEARLY_BETTER, self.floor)


def strongest(filters: Filters, pairs: PackedPairs, keep: int) -> PackedPairs:
    """Of a sorted set, each row's best `keep` pairs with later rows."""
    return prune(filters, pairs, keep)[0]
