"""A forest whose trees grow on executors, and whose pairs stay in the work folder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bloomlink_common.arrays import Indexes
from bloomlink_common.runtime.kernels import spans
from bloomlink_linker.engines.spark import partitions
from bloomlink_linker.engines.spark.partitions import Partition
from bloomlink_linker.engines.spark.scans import StoredScan, with_own_floors
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.options import Search
from bloomlink_linker.search.dice_kernel import BLOCK
from bloomlink_linker.search.exact import leaf_pairs, scan_leaves, scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import Forest
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.multibit import multibit_leaves
from bloomlink_linker.search.pairs import PackedPairs, among, pack, union, unpack
from bloomlink_linker.search.trees import grow_tree

_FEWEST_AT_ONCE = 4


@dataclass(frozen=True)
class _Found:
    name: str
    """What the pairs were sent to their shards under."""
    compared: int
    watched: PackedPairs


class SpreadForest(Forest):
    """Its `pairs` are only those among the `watched`. The rest were `sent` to their shards."""

    def __init__(self, tasks: Tasks, scan: StoredScan, watched: PackedPairs) -> None:
        super().__init__(scan.seeds, scan.floor, scan.keep, 1)
        self.tasks, self.scan = tasks, scan
        self.sent: list[str] = []
        self.watch(watched)

    def watch(self, pairs: PackedPairs) -> None:
        self.tasks.folder.save(f"{self.scan.name}-watched", pairs)

    def _grow_to(self, filters: Filters, last: int, enough: Callable[[PackedPairs], bool]) -> bool:
        """Trees past the last one needed are dropped, so the cluster's size changes nothing."""
        if self.sent:
            self.scan = with_own_floors(self.tasks, self.scan, self.sent, self.trees)
        while self.trees < last:
            for found in self._next_trees(last):
                self.trees += 1
                if enough(self._take(found)):
                    return True
        return False

    def scan_rows(self, filters: Filters, rows: Indexes) -> None:
        work = partial(_scan_tiny_parties, self.scan, rows)
        self._take(self.tasks.each("Scanning tiny parties", work, spans(len(rows), BLOCK)))

    def scan_all(self, filters: Filters) -> None:
        work, self.sent = partial(_scan_shard, self.scan), []
        self._take(self.tasks.each("Comparing", work, range(len(self.scan.shards))))
        self.exact = True

    def _next_trees(self, last: int) -> list[list[_Found]]:
        scan, first = self.scan, self.trees
        if scan.rows <= scan.most_rows:
            trees = range(first, min(first + max(self.tasks.slots, _FEWEST_AT_ONCE), last))
            stage = f"Growing trees {first + 1} to {trees.stop}"
            return [[found] for found in self.tasks.each(stage, partial(_whole, scan), trees)]
        parts = partitions.partition_rows(self.tasks, scan, first)
        found = self.tasks.each(f"Growing tree {first + 1}", partial(_part, scan), parts)
        partitions.discard(scan, first)
        return [found]

    def _take(self, found: list[_Found]) -> PackedPairs:
        self.sent += [part.name for part in found]
        self.compared += sum(part.compared for part in found)
        watched = union(part.watched for part in found)
        self.pairs = union([self.pairs, watched])
        return watched


def _whole(scan: StoredScan, tree: int) -> _Found:
    """A tree whose root fits one task: the very tree that the embedded engine grows."""
    filters = scan.filters()
    return _sent(scan, f"tree-{tree}", *_search(scan, tree, filters, slice(None)))


def _part(scan: StoredScan, partition: Partition) -> _Found:
    filters, nodes = partitions.load(scan, partition)
    pairs, compared = _search(scan, partition.tree, filters, nodes)
    left, right = unpack(pairs)
    name = f"tree-{partition.tree}-{partition.paths.start}-{partition.shards.start}"
    return _sent(scan, name, pack(nodes[left], nodes[right]), compared)


def _search(
    scan: StoredScan, tree: int, filters: Filters, nodes: Indexes | slice
) -> tuple[PackedPairs, int]:
    options = scan.shards.options
    if options.search is Search.TREE:
        party = scan.shards.folder.mapped("party")[nodes]
        leaves = multibit_leaves(filters, party, options.leaf_size, options.max_depth)
    else:
        leaves = grow_tree(filters, filters.present, scan.seeds, tree)
    floor = scan.shards.folder.mapped(scan.own_floors)[nodes] if scan.own_floors else scan.floor
    return leaf_pairs(filters, leaves, leaves.groups(), floor, scan.keep), leaves.compared


def _scan_tiny_parties(scan: StoredScan, rows: Indexes, part: slice) -> _Found:
    filters, queries = scan.filters(), rows[part].copy()
    found = scan_queries(filters, queries, filters.present, scan.floor, scan.keep)
    pairs = union([pack(found.query, found.target)])
    return _sent(scan, f"tiny-{part.start}", pairs, len(queries) * scan.rows)


def _scan_shard(scan: StoredScan, shard: int) -> _Found:
    """A shard's rows against each other, and against all later rows."""
    filters = scan.filters()
    own = Leaves.single(scan.present_in(filters, shard))
    end = np.int32(scan.shards.span(shard).stop)
    later = filters.present[np.searchsorted(filters.present, end) :]
    across = scan_queries(filters, own.rows, later, scan.floor, scan.keep)
    within = scan_leaves(filters, own, scan.floor, scan.keep)
    pairs = union([within, pack(across.query, across.target)])
    return _sent(scan, f"exact-{shard}", pairs, own.compared + len(own.rows) * len(later))


def _sent(scan: StoredScan, name: str, pairs: PackedPairs, compared: int) -> _Found:
    name, watched = f"{scan.name}-{name}", scan.shards.folder.mapped(f"{scan.name}-watched")
    scan.shards.send_pairs(name, pairs)
    return _Found(name, compared, watched[among(watched, pairs)])
