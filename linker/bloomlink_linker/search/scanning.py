"""One scan of one scope, by the exact scan, the paper's tree or a forest."""

from collections.abc import Callable, Iterable

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers
from bloomlink_common.runtime import progress
from bloomlink_linker.options import Options, Search
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search import sample
from bloomlink_linker.search.exact import comparisons, scan_groups, scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import ROUND, Forest, Found
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.multibit import multibit_leaves
from bloomlink_linker.search.pair_limit import strongest
from bloomlink_linker.search.pairs import PackedPairs, among, pack, union, unpack
from bloomlink_linker.search.plan import Scan
from bloomlink_linker.search.recall import Recapture
from bloomlink_linker.search.scope import Scope

EXACT_ROWS = 30_000
"""Up to here, the exact scan costs little more than a forest."""

_TINY_ROWS = 4096
_LEAF_SIZE = 256
_LARGE_ROWS, _FEWEST_TREES, _RAISED_BAR = (100_000, 500_000), (32, ROUND), (0, 0.025)
"""Between these sizes, the strangers of a scan's `tail` become so many that a forest may miss most
of them, and spare the work of those just under the floor."""
_SETTLED_DICE = 0.9
_SHOWN_PAIRS = 4096
_TREE_COST = 150  # for each row, in comparisons of the exact scan

Grow = Callable[[Scan, Forest, list[range]], Iterable[Found]]
"""For each range of trees, `Forest.grow` on the scan's words: an engine may do it elsewhere."""


class Scanning:
    """Making one does all of the scan, but for the trees after a forest's first round."""

    def __init__(
        self, filters: Filters, party: Bytes, scan: Scan, scope: Scope, options: Options, grow: Grow
    ) -> None:
        self.scan, self.scope = scan, scope
        self._filters = filters = scope.narrowed(filters, party)
        self._party, self._options, self._grow = party, options, grow
        self._rows, self._guests = scope.arranged(filters.present, party)
        self._keep = sample.most_kept(len(self._rows))
        self.floor = sample.floor_of(filters, party, scan, options.threads)
        self._given = self.floor in (scan.floor, scan.highest_floor)
        self.pairs, self.trees, self.compared = union([]), 0, 0
        self.first: Found | None = None
        """A forest's first round."""
        if options.search is Search.TREE:
            leaves = multibit_leaves(filters, party, options.leaf_size, options.max_depth)
            self._scan(leaves, leaves.groups())
            self.trees = 1
        elif (
            options.search is Search.EXACT
            or len(self._rows) <= EXACT_ROWS
            or self._guests.count <= _TINY_ROWS
        ):
            self._scan_all()
        else:
            self._plant()

    def finish(self, probe: PackedPairs, weight: float, allowed: float) -> float:
        """Grow a forest until it should miss only so many wanted pairs, and return how many.

        Each pair of the `probe` stands for `weight` wanted ones that no join found.
        """
        if not (first := self.first):
            return 0
        open_ = self._unsettled(first.pairs)
        weights = np.zeros(len(first.pairs))
        probe = probe[among(probe, first.pairs)]
        weights[np.searchsorted(first.pairs, probe)] = weight * Pairs(*unpack(probe)).both(open_)
        shown = np.flatnonzero((weights > 0) | (np.arange(len(weights)) < _SHOWN_PAIRS))
        dice = self._filters.dice(*unpack(first.pairs[shown]))
        forest = self._forest(self._filters.present.compress(open_[self._filters.present]))
        recapture = Recapture.of(forest, dice, first.times[shown], weights[shown])
        trees = recapture.trees_for(allowed)
        trees = max(trees, int(self._by_size(ROUND, _FEWEST_TREES)))
        if trees * _TREE_COST > self._guests.count / 2:
            self._scan_all()
            return 0
        if forest.guests.count:
            self._grow_to(forest, trees)
        return recapture.missing(trees)

    def _plant(self) -> None:
        """Settle the floor, scan any tiny party exactly, and grow the first round."""
        filters, threads = self._filters, self._options.threads
        if self._given:
            self.floor = sample.affordable(filters, self.floor, threads)
        party = self._party[filters.present]
        tiny = filters.present[tiny_parties(np.bincount(party))[party]]
        found = scan_queries(filters, tiny, filters.present, self.floor, self._keep, threads)
        self._add(pack(found.query, found.target), len(tiny) * len(filters.present))
        self.first = self._grow_to(self._forest(filters.present), ROUND)

    def _unsettled(self, pairs: PackedPairs) -> Flags:
        """The rows that need more trees.

        Across parties a cluster takes one person from each. So of two rows that are nearly equal
        one stands for both, and it too is done once it has such a match in every other party.
        """
        open_ = np.ones(len(self._party), np.bool_)
        if self.scope.across:
            pairs = pairs.compress(self.scope.holds(pairs, self._party))
            near = self._filters.dice(*unpack(pairs)) >= max(_SETTLED_DICE, (1 + self.floor) / 2)
            left, right = unpack(pairs.compress(near))
            holders = np.left_shift(1, self._party, dtype=np.uint32)
            every = np.bitwise_or.reduce(holders)
            np.bitwise_or.at(holders, left, holders[right])
            open_[right] = False
            open_ &= holders != every
        return open_

    def _forest(self, present: Indexes) -> Forest:
        rows, guests = self.scope.arranged(present, self._party)
        # Diffused pairs are fainter, and a leaf's pairs across two parties are half of all.
        usual = _LEAF_SIZE * (1 + self.scan.diffused) * (1 + guests.hosts_only)
        bar, options = self.floor + self._by_size(0, _RAISED_BAR), self._options
        return Forest(rows, guests, self.floor, bar, options.leaf_size or usual, options.max_depth)

    def _by_size(self, given: float, chosen: tuple[float, float]) -> float:
        """One value if the floor was given, and else one between those for few rows and many."""
        rows = len(self._rows) if self.scan.tail else np.inf
        return given if self._given else float(np.interp(rows, _LARGE_ROWS, chosen))

    def _grow_to(self, forest: Forest, last: int) -> Found | None:
        rounds = [range(tree, min(tree + ROUND, last)) for tree in range(self.trees, last, ROUND)]
        found = None
        with progress.bar(f"Growing trees {self.trees + 1} to {last}", len(rounds)) as advance:
            for found in self._grow(self.scan, forest, rounds):
                self._add(found.pairs, found.compared)
                advance(1)
        self.trees = last
        return found

    def _scan_all(self) -> None:
        self.pairs = union([])
        places = Leaves.single(np.arange(len(self._rows), dtype=np.int32))
        self._scan(Leaves.single(self._rows), self._guests.groups(places))

    def _scan(self, leaves: Leaves, groups: Integers) -> None:
        threads = self._options.threads
        pairs = scan_groups(self._filters, leaves.rows, groups, self.floor, self._keep, threads)
        self._add(pairs, int(comparisons(groups).sum()))

    def _add(self, pairs: PackedPairs, compared: int) -> None:
        if self.scope.across:
            pairs = pairs.compress(self.scope.holds(pairs, self._party))
        self.pairs = strongest(self._filters, union([self.pairs, pairs]), self._keep)
        self.compared += compared


def tiny_parties(sizes: Integers) -> Flags:
    """The smallest parties, while their rows are few. A sample would hardly see their pairs."""
    return np.array([sizes[sizes <= size].sum() <= _TINY_ROWS for size in sizes])
