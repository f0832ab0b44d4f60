"""The whole search: the joins, and then the scans by the method that the options name."""

from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_linker.options import Options, Search
from bloomlink_linker.search import forest_search, sample
from bloomlink_linker.search.exact import scan_leaves
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.multibit import multibit_leaves
from bloomlink_linker.search.pairs import PackedPairs, union, unpack
from bloomlink_linker.search.plan import Candidates, Plan, Scan, Scanned, Wanted


def candidates(
    words: Words, party: Bytes, plan: Plan, options: Options, wanted: Wanted
) -> Candidates:
    """The pairs of rows that the plan's joins and scans find, within parties and across them.

    Only a forest calls `wanted`, and at most once.
    """
    joined = join_all(words, plan.joins, options.threads)
    if options.search is Search.FOREST and plan.scans and len(words) > forest_search.EXACT_ROWS:
        scanned = forest_search.search_forests(words, party, plan, options, joined.pairs, wanted)
    else:
        scanned = _search_once(words, party, plan, options)
    left, right = unpack(union([joined.pairs, scanned.pairs]))
    return Candidates(
        left=left,
        right=right,
        floors=scanned.floors,
        recall=scanned.recall,
        trees=scanned.trees,
        compared=scanned.compared,
        skipped_blocks=joined.skipped_blocks,
    )


def tree_leaves(words: Words, party: Bytes, scan: Scan, options: Options) -> Indexes:
    """Each row's leaf in the tree search, or -1 if absent. It compares just the rows of a leaf."""
    filters = Filters.copy_of(words[:, scan.words], options.threads)
    return multibit_leaves(filters, party, options.leaf_size, options.max_depth).labels(len(words))


def _search_once(words: Words, party: Bytes, plan: Plan, options: Options) -> Scanned:
    """Search each scan with the paper's tree, or exactly."""
    tree = options.search is Search.TREE

    def search(scan: Scan) -> tuple[PackedPairs, float, int]:
        filters = Filters.copy_of(words[:, scan.words], options.threads)
        floor = sample.floor_of(filters, party, scan, options.threads)
        leaves = Leaves.single(filters.present)
        if tree:
            leaves = multibit_leaves(filters, party, options.leaf_size, options.max_depth)
        keep = sample.most_kept(len(words))
        return scan_leaves(filters, leaves, floor, keep, options.threads), floor, leaves.compared

    results = [search(scan) for scan in plan.scans]
    return Scanned(
        pairs=union(pairs for pairs, _, _ in results),
        floors=tuple(floor for _, floor, _ in results),
        recall=None if tree else 1.0,
        trees=len(results) if tree else 0,
        compared=sum(compared for _, _, compared in results),
    )
