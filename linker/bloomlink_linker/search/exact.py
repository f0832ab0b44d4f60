"""The exact scan: every pair of some rows, of each leaf, or of queries and targets."""

import numpy as np

from bloomlink_common.arrays import Indexes, Integers
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_linker.search.dice_kernel import BLOCK, Neighbours, compare
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.pairs import PackedPairs, pack, union

_PAIRS_IN_A_TASK = 1 << 24
_QUERIES_IN_A_TASK = 256


def scan_queries(
    filters: Filters,
    queries: Indexes,
    targets: Indexes,
    floor: float,
    keep: int,
    threads: int | None = 1,
) -> Neighbours:
    """Each query's best `keep` targets among those at or above the floor."""
    size = BLOCK if len(queries) > 16 * BLOCK else _QUERIES_IN_A_TASK
    with progress.bar("Comparing", len(queries)) as advance:

        def scan(span: slice) -> Neighbours:
            group = np.array([[span.start, span.stop, 0, len(targets)]], np.int64)
            found = compare(filters, queries, targets, group, floor, keep)
            advance(span.stop - span.start)
            return found

        return Neighbours.joined(in_threads(scan, spans(len(queries), size), threads))


def scan_leaves(
    filters: Filters, leaves: Leaves, floor: float, keep: int, threads: int | None = 1
) -> PackedPairs:
    """The pairs within each leaf at or above the floor: for each row, its best `keep` later."""
    return scan_groups(filters, leaves.rows, leaves.groups(), floor, keep, threads)


def scan_groups(
    filters: Filters, rows: Indexes, groups: Integers, floor: float, keep: int, threads: int | None
) -> PackedPairs:
    """The same for some of `Leaves.groups`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(comparisons(groups)) // _PAIRS_IN_A_TASK)) + 1
    with progress.bar("Comparing", int(comparisons(groups).sum())) as advance:

        def scan(task: Integers) -> PackedPairs:
            pairs = group_pairs(filters, rows, task, floor, keep)
            advance(int(comparisons(task).sum()))
            return pairs

        return union(in_threads(scan, np.split(groups, cuts), threads))


def group_pairs(
    filters: Filters, rows: Indexes, groups: Integers, floor: float, keep: int
) -> PackedPairs:
    """The same on this thread, and unsorted."""
    later = np.array_equal(groups[:, 0], groups[:, 2])
    found = compare(filters, None if later else rows, rows, groups, floor, keep)
    return pack(found.query, found.target)


def comparisons(groups: Integers) -> Integers:
    """The number of pairs in each group."""
    queries, targets = groups[:, 1] - groups[:, 0], groups[:, 3] - groups[:, 2]
    pairs: Integers = (
        queries * targets - (groups[:, 0] == groups[:, 2]) * (queries**2 + queries) // 2
    )
    return pairs
