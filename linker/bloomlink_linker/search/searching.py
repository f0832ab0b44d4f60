"""The whole search: the joins, and then each scan by the method that the options name."""

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_linker.options import Options, Search
from bloomlink_linker.search import sampling
from bloomlink_linker.search.exact import scan_leaves
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.multibit import multibit_leaves
from bloomlink_linker.search.pairs import union, unpack
from bloomlink_linker.search.plan import Candidates, Plan, Scan, Wanted


def candidates(
    words: Words, party: Bytes, plan: Plan, options: Options, wanted: Wanted
) -> Candidates:
    """The pairs of rows that the plan's joins and scans find, within parties and across them."""
    joined = join_all(words, plan.joins, options.threads)
    found, floors, compared = [joined.pairs], [], 0
    tree = options.search is Search.TREE
    for scan in plan.scans:
        filters = Filters.copy_of(words[:, scan.words], options.threads)
        floor = scan.floor
        if floor is None:
            usual = sampling.usual_pairs(len(words), np.count_nonzero(np.bincount(party)))
            floor = sampling.floor_for(filters, usual, 0.5, options.threads)
        leaves = Leaves.single(filters.present)
        if tree:
            leaves = multibit_leaves(filters, party, options.leaf_size, options.max_depth)
        keep = sampling.most_kept(len(words))
        found.append(scan_leaves(filters, leaves, floor, keep, options.threads))
        floors.append(floor)
        compared += leaves.compared
    return Candidates(
        *unpack(union(found)),
        floors=tuple(floors),
        recall=None if tree else 1.0,
        trees=len(plan.scans) if tree else 0,
        compared=compared,
        skipped_blocks=joined.skipped_blocks,
    )


def tree_leaves(words: Words, party: Bytes, scan: Scan, options: Options) -> Indexes:
    """Each row's leaf in the tree search, or -1 if absent. It compares just the rows of a leaf."""
    filters = Filters.copy_of(words[:, scan.words], options.threads)
    return multibit_leaves(filters, party, options.leaf_size, options.max_depth).labels(len(words))
