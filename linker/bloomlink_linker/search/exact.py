"""The exact scan: every pair of some rows, of each leaf, or of queries and targets."""

import numpy as np

from bloomlink_common.arrays import Floats, Indexes, Integers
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
    groups = leaves.groups()
    work = np.cumsum((groups[:, 1] - groups[:, 0]) * (groups[:, 3] - groups[:, 2]))
    cuts = np.flatnonzero(np.diff(work // _PAIRS_IN_A_TASK)) + 1
    with progress.bar("Comparing", int(work[-1]) if len(work) else 0) as advance:

        def scan(task: Integers) -> PackedPairs:
            pairs = leaf_pairs(filters, leaves, task, floor, keep)
            advance(int((task[:, 1] - task[:, 0]) @ (task[:, 3] - task[:, 2])))
            return pairs

        return union(in_threads(scan, np.split(groups, cuts), threads))


def leaf_pairs(
    filters: Filters, leaves: Leaves, groups: Integers, floor: float | Floats, keep: int
) -> PackedPairs:
    """The same for some of the leaves' groups, on this thread."""
    found = compare(filters, None, leaves.rows, groups, floor, keep)
    return union([pack(found.query, found.target)])
