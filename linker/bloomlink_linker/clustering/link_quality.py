"""How surely each row is tied to its person's rows in other parties."""

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.clustering.dendrogram import Dendrogram


def deciding_merges(dendrogram: Dendrogram, made: int, sources: Integers, cohort: Flags) -> Indexes:
    """For each row, the merge that its link to another source rests on, or -1 if it has none.

    `sources` holds one bit for each row, that of its party. Each merge attaches a branch to a core:
    the side with a row of the cohort, or else with several sources, or else the larger. A row's
    merge is the last of the first `made` that attached it to a core. For a row of the core itself,
    it is the first that brought in another source. A row with no such link gets the first of the
    later merges that would have given it one.
    """
    left, right = dendrogram.left.astype(np.int32), dendrogram.right.astype(np.int32)
    nodes = dendrogram.count + len(left)
    decided = np.full(nodes, -1, np.int32)
    _decide(left, right, made, np.resize(sources, nodes), np.resize(cohort, nodes), decided)
    return decided[: dendrogram.count]


@kernel
def _decide(
    left: Indexes, right: Indexes, made: int, sources: Integers, cohort: Flags, decided: Indexes
) -> None:
    """The last three have an entry for each node: the rows, and then the merges."""
    count = len(decided) - len(left)
    parent = np.full(len(decided), -1, np.int32)
    top = np.arange(len(decided)).astype(np.int32)  # union-find, towards the latest merge
    size = np.ones(len(decided), np.int32)
    for merge in range(len(left)):
        a, b, node = left[merge], right[merge], count + merge
        while top[a] != a:
            top[a] = top[top[a]]
            a = top[a]
        while top[b] != b:
            top[b] = top[top[b]]
            b = top[b]
        # Clearing the lowest bit leaves another only where there are several sources.
        mixed_a, mixed_b = sources[a] & (sources[a] - 1) > 0, sources[b] & (sources[b] - 1) > 0
        if (cohort[a], mixed_a, size[a]) < (cohort[b], mixed_b, size[b]):
            a, b, mixed_a, mixed_b = b, a, mixed_b, mixed_a
        parent[a] = parent[b] = top[a] = top[b] = node
        sources[node], cohort[node] = sources[a] | sources[b], cohort[a] or cohort[b]
        size[node] = size[a] + size[b]
        if sources[node] & (sources[node] - 1):
            if not mixed_a:
                decided[a] = merge
            if not mixed_b or merge < made:
                decided[b] = merge
    for node in range(len(decided) - 1, -1, -1):
        above = decided[parent[node]] if parent[node] >= 0 else -1
        if above >= 0:
            decided[node] = above
