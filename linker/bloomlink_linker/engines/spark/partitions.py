"""The top levels of a tree, which divide the rows into partitions that each fit one task.

Every shard sorts its filters by their first few bits in the tree's sketch. The driver adds up the
counts, and splits a partition on the next bit for as long as it is too large.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from bloomlink_common.arrays import Indexes, Integers, Words
from bloomlink_common.runtime.kernels import spans
from bloomlink_linker.engines.spark.scans import StoredScan
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.search.filters import Filters, aligned_words

_SPARE_LEVELS = 4
_MOST_LEVELS = 14


@dataclass(frozen=True)
class Partition:
    tree: int
    paths: range
    """Each path through the top levels is a number, whose highest bit is the root's."""
    shards: range


def partition_rows(tasks: Tasks, scan: StoredScan, tree: int) -> list[Partition]:
    levels = min((scan.rows // scan.most_rows).bit_length() + _SPARE_LEVELS, _MOST_LEVELS)
    work = partial(_deal, scan, tree, levels)
    counts = np.stack(tasks.each(f"Splitting tree {tree + 1}", work, range(len(scan.shards))))
    return list(split(counts, tree, range(1 << levels), scan.most_rows))


def split(counts: Integers, tree: int, paths: range, most: int) -> Iterator[Partition]:
    """`counts` has shape (shards, paths). Rows that no level tells apart are cut by shard."""
    sizes = counts[:, paths.start : paths.stop].sum(axis=1)
    if sizes.sum() > most and len(paths) > 1:
        for half in (paths[: len(paths) // 2], paths[len(paths) // 2 :]):
            yield from split(counts, tree, half, most)
    elif sizes.any():
        together = len(sizes) if sizes.sum() <= most else max(1, most // int(sizes.max()))
        for span in spans(len(sizes), together):
            yield Partition(tree, paths, range(span.start, span.stop))


def load(scan: StoredScan, partition: Partition) -> tuple[Filters, Indexes]:
    """A partition's filters, and the node that each is, ascending."""
    dtype, paths = _dealt(scan), partition.paths
    parts = [
        scan.shards.folder.receive(_name(partition.tree, shard), dtype, paths.start, paths.stop)
        for shard in partition.shards
    ]
    rows = np.arange(sum(map(len, parts)), dtype=np.int32)
    filters = Filters(aligned_words(len(rows) * scan.width).reshape(-1, scan.width), rows)
    nodes = np.empty_like(filters.present)
    start = 0
    for part in parts:
        order, place = np.argsort(part["node"]), slice(start, start + len(part))
        filters.words[place], nodes[place] = part["words"][order], part["node"][order]
        start += len(part)
    return filters, nodes


def discard(scan: StoredScan, tree: int) -> None:
    scan.shards.folder.delete(_name(tree, shard) for shard in range(len(scan.shards)))


def _name(tree: int, shard: int) -> str:
    return f"dealt-filters-{tree}-{shard}"


def _dealt(scan: StoredScan) -> np.dtype[np.void]:
    return np.dtype([("node", np.int32), ("words", np.uint64, (scan.width,))])


def _deal(scan: StoredScan, tree: int, levels: int, shard: int) -> Integers:
    filters = scan.filters()
    nodes = scan.present_in(filters, shard)
    dealt = np.empty(len(nodes), _dealt(scan))
    dealt["node"], dealt["words"] = nodes, filters.words.take(nodes, axis=0)
    paths = _paths(dealt["words"], scan.seeds.masks(tree)[0], levels)
    return scan.shards.folder.send(_name(tree, shard), dealt, paths, 1 << levels)


def _paths(words: Words, mask: Words, levels: int) -> Integers:
    """Each row's first bits in the sketch that `mask` picks."""
    bits = np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little"))
    paths = np.zeros(len(words), np.int64)
    for bit in bits[np.argsort(bits % 32)][:levels].tolist():
        paths = paths << 1 | (words[:, bit // 64] >> np.uint64(bit % 64)).astype(np.int64) & 1
    return paths
