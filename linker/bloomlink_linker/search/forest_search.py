"""The default search: a forest for each scan, grown until a sample shows the recall asked for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Words
from bloomlink_linker.options import Options
from bloomlink_linker.search import sample
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import Forest
from bloomlink_linker.search.pairs import PackedPairs, among, union, unpack
from bloomlink_linker.search.plan import Plan, Scan, Scanned, Wanted
from bloomlink_linker.search.recall import Recall, sample_size
from bloomlink_linker.search.trees import Seeds, leaf_size_for

EXACT_ROWS = 30_000
"""Up to here, the exact scan costs less than a sample and a forest."""

_TINY_ROWS = 4096
_FIRST_TREES_ALONE, _FIRST_TREES_AFTER_JOINS = 8, 2
_SHORTEST_STINT = 8
_MOST_TREES = 512
_TREE_COST = 300  # for each row, in comparisons of the exact scan
_PATIENCE = 32  # trees, before a forest can be judged to have stalled
_STALLED = 0.15  # the share of its missing pairs that doubling a forest should find


@dataclass
class Plot:
    """A scan, its forest, and the sample's pairs that it could find."""

    scan: Scan
    forest: Forest
    probe: PackedPairs
    closed: bool = False


class _Segments:
    """Holds the copy of one scan's words at a time."""

    def __init__(self, words: Words, threads: int | None) -> None:
        self._words, self._threads = words, threads
        self._held: tuple[Scan, Filters] | None = None

    def of(self, scan: Scan) -> Filters:
        if self._held is None or self._held[0] is not scan:
            self._held = None
            self._held = scan, Filters.copy_of(self._words[:, scan.words], self._threads)
        return self._held[1]


def search_forests(
    words: Words, party: Bytes, plan: Plan, options: Options, joined: PackedPairs, wanted: Wanted
) -> Scanned:
    sampled = sampled_rows(len(words), options)
    segments = _Segments(words, options.threads)
    first = first_trees(plan)
    plots = [_plant(segments.of(scan), party, scan, options, sampled, first) for scan in plan.scans]

    found = union([joined, *(plot.forest.pairs for plot in plots)])
    left, right = unpack(joined)
    probe = union([joined[sampled[left] | sampled[right]], *(plot.probe for plot in plots)])
    if len(probe):
        probe = probe[wanted(*unpack(found), *unpack(probe))]
    recall = Recall(options.recall, len(probe), probe[~among(probe, found)])
    grow_until_proven(plots, segments.of, recall)

    forests = [plot.forest for plot in plots]
    return Scanned(
        pairs=union([probe, *(forest.pairs for forest in forests)]),
        floors=tuple(forest.floor for forest in forests),
        recall=recall.measured,
        trees=sum(forest.trees for forest in forests),
        compared=sum(forest.compared for forest in forests),
    )


def sampled_rows(count: int, options: Options) -> Flags:
    """The rows whose pairs measure the recall."""
    sampled = np.zeros(count, np.bool_)
    sampled[sample.spread(np.arange(count, dtype=np.int32), sample_size(options.recall))] = 1
    return sampled


def first_trees(plan: Plan) -> int:
    return _FIRST_TREES_AFTER_JOINS if plan.joins else _FIRST_TREES_ALONE


def grow_until_proven(
    plots: list[Plot], filters_of: Callable[[Scan], Filters], recall: Recall
) -> None:
    while not recall.proven and (plot := _neediest(plots, recall)):
        _tend(plot, filters_of(plot.scan), recall)
    if not recall.proven and not len(recall.missing):
        # The sample lacks nothing, but is too small to vouch for the rest.
        for plot in plots:
            if not plot.forest.exact:
                _extend(plot.forest, filters_of(plot.scan), recall, 2 * plot.forest.trees)


def _plant(
    filters: Filters, party: Bytes, scan: Scan, options: Options, sampled: Flags, trees: int
) -> Plot:
    """Settle the floor, scan the sample and any tiny party exactly, and grow the first trees."""
    floor = sample.floor_of(filters, party, scan, options.threads)
    queries = filters.present[sampled[filters.present]]
    probe, floor = sample.probe(filters, queries, floor, options.threads)
    seeds = Seeds.of(filters, options.leaf_size or leaf_size_for(scan), options.max_depth)
    forest = Forest(seeds, floor, sample.most_kept(len(party)), options.threads)
    forest.compared += len(queries) * len(filters.present)
    return started(Plot(scan, forest, probe), filters, tiny_party_rows(filters, party), trees)


def started(plot: Plot, filters: Filters, tiny: Indexes, trees: int) -> Plot:
    """The plot after its first trees, or after an exact scan if its rows are few."""
    if len(filters.present) <= EXACT_ROWS:
        plot.forest.scan_all(filters)
        plot.closed = True
    else:
        plot.forest.scan_rows(filters, tiny)
        plot.forest.grow(filters, trees, lambda _pairs: False)
    return plot


def tiny_party_rows(filters: Filters, party: Bytes) -> Indexes:
    """The smallest parties' rows, while they are few. A sample would hardly see their pairs."""
    sizes = np.bincount(party)
    no_larger = np.array([sizes[sizes <= size].sum() for size in sizes])
    return filters.present[(no_larger <= _TINY_ROWS)[party[filters.present]]]


def _lacking(plot: Plot, recall: Recall) -> int:
    return int(among(recall.missing, plot.probe).sum())


def _neediest(plots: list[Plot], recall: Recall) -> Plot | None:
    """The forest whose next tree should find most. Each tree finds less than the one before."""
    hopeful = [plot for plot in plots if not plot.closed and _lacking(plot, recall)]
    return max(hopeful, key=lambda plot: _lacking(plot, recall) / plot.forest.trees, default=None)


def _tend(plot: Plot, filters: Filters, recall: Recall) -> None:
    """Double a forest, and close it if that hardly helped."""
    forest, before = plot.forest, _lacking(plot, recall)
    _extend(forest, filters, recall, forest.trees)
    stalled = forest.trees >= _PATIENCE and _lacking(plot, recall) > (1 - _STALLED) * before
    plot.closed = stalled or forest.exact or forest.trees >= _MOST_TREES


def _extend(forest: Forest, filters: Filters, recall: Recall, trees: int) -> None:
    """Add trees until the recall is proven, or scan exactly if they would cost half as much."""
    trees = min(max(trees, _SHORTEST_STINT), _MOST_TREES - forest.trees)
    if (forest.trees + trees) * _TREE_COST > len(filters.present) / 4:
        forest.scan_all(filters)
        recall.see(forest.pairs)
        return

    def enough(pairs: PackedPairs) -> bool:
        recall.see(pairs)
        return recall.proven

    forest.grow(filters, trees, enough)
