"""The whole search: the joins, and then the scans by the method that the options name."""

from collections.abc import Iterator

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_linker.options import Options, Search
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import Forest, Found
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.multibit import multibit_leaves
from bloomlink_linker.search.pairs import PackedPairs, among, union, unpack
from bloomlink_linker.search.plan import Candidates, Plan, Scan, Wanted
from bloomlink_linker.search.scanning import Scanning
from bloomlink_linker.search.scope import Scope
from bloomlink_linker.search.sketches import room_for_sketches

_PROBE_PAIRS = 1 << 17
_MOST_LINKS = 8
_FEWEST_OWN_LINKS = 0.02
"""For each row. A party with next to no duplicates is searched no harder than one with these."""


def candidates(
    words: Words, party: Bytes, plan: Plan, options: Options, wanted: Wanted
) -> Candidates:
    """The pairs of rows that the plan's joins and scans find, within parties and across them.

    Only a forest calls `wanted`, and at most once.
    """
    joined = join_all(words, plan.joins, options.threads)
    filters = [Filters.of(words[:, scan.words], options.threads) for scan in plan.scans]
    room = room_for_sketches(len(words) * bool(filters))

    def grow(scan: Scan, forest: Forest, rounds: list[range]) -> Iterator[Found]:
        own = filters[plan.scans.index(scan)].words
        return (forest.grow(own, trees, options.threads, room) for trees in rounds)

    by_scope = [
        [
            Scanning(own, party, scan, scope, options, grow)
            for scan, own in zip(plan.scans, filters, strict=True)
        ]
        for scope in Scope.dividing(party, apart=plan.apart)
    ]
    scans = [scan for own in by_scope for scan in own]
    recall = None if options.search is Search.TREE else 1.0
    if any(scan.first for scan in scans):
        recall = _finish_forests(by_scope, joined.pairs, party, options.recall, wanted)
    left, right = unpack(
        union([joined.pairs, *(s.pairs for s in scans)]) if scans else joined.pairs
    )
    return Candidates(
        left=left,
        right=right,
        floors=tuple(scan.floor for scan in by_scope[-1]),
        recall=recall,
        trees=sum(scan.trees for scan in scans),
        compared=sum(scan.compared for scan in scans),
        skipped_blocks=joined.skipped_blocks,
    )


def tree_leaves(words: Words, party: Bytes, scan: Scan, options: Options) -> Indexes:
    """Each row's leaf in the tree search, or -1 if absent. It compares just the rows of a leaf."""
    filters = Filters.of(words[:, scan.words], options.threads)
    return multibit_leaves(filters, party, options.leaf_size, options.max_depth).labels(len(words))


def _finish_forests(
    by_scope: list[list[Scanning]], joined: PackedPairs, party: Bytes, target: float, wanted: Wanted
) -> float | None:
    """Give each scope's forests the trees that its own wanted pairs need. Returns the recall."""
    found = [
        union([joined[scans[0].scope.holds(joined, party)], *(scan.pairs for scan in scans)])
        for scans in by_scope
    ]
    steps = [1 + len(pairs) // _PROBE_PAIRS for pairs in found]
    probes = [pairs[::step] for pairs, step in zip(found, steps, strict=True)]
    flags = wanted(*unpack(union(found)), *unpack(np.concatenate(probes)))
    chosen = np.split(flags, np.cumsum([len(probe) for probe in probes]))
    links = missing = 0.0
    for scans, step, probe, own in zip(by_scope, steps, probes, chosen, strict=False):
        # A crowd of near copies has so many links that they would hide the loss of all others.
        _, row, each = np.unique(probe[own] >> 32, return_inverse=True, return_counts=True)
        own[own] = each[row] <= max(_MOST_LINKS // step, 1)
        links += (count := step * np.count_nonzero(own))
        rows = np.count_nonzero(party == scans[0].scope.own)
        allowed = (1 - target) * max(count, _FEWEST_OWN_LINKS * rows) / len(scans)
        unjoined = probe[own & ~among(probe, joined)]
        missing += sum(scan.finish(unjoined, step, allowed) for scan in scans)
    return links / (links + missing) if links else None
