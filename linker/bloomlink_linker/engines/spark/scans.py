"""One scan's filters in the work folder, and what a sample of them settles."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bloomlink_common.arrays import Indexes
from bloomlink_common.runtime.kernels import spans
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.search import Scan, forest_search, sample
from bloomlink_linker.search.dice_kernel import Neighbours
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import _CLEARLY_BETTER
from bloomlink_linker.search.pair_limit import prune
from bloomlink_linker.search.pairs import PackedPairs
from bloomlink_linker.search.trees import Seeds, leaf_size_for

_FEWEST_QUERIES = 256


@dataclass(frozen=True)
class StoredScan:
    shards: Shards
    scan: Scan
    rows: int
    """How many nodes have the segment."""
    floor: float
    seeds: Seeds
    queries: Indexes
    """The nodes whose pairs measure the recall."""
    tiny: Indexes
    """The nodes of tiny parties."""
    own_floors: str | None = None
    """The array of each node's floor, once some are known to lie in crowds."""

    @property
    def name(self) -> str:
        return _name(self.shards, self.scan)

    @property
    def width(self) -> int:
        return int(self.scan.words.stop - self.scan.words.start)

    @property
    def most_rows(self) -> int:
        return self.shards.partition_rows(self.width)

    @property
    def keep(self) -> int:
        return sample.most_kept(self.shards.count)

    def filters(self) -> Filters:
        """Of all nodes. They are mapped, so a task reads only those that it touches."""
        return Filters(*map(self.shards.folder.mapped, (self.name, f"{self.name}-present")))

    def present_in(self, filters: Filters, shard: int) -> Indexes:
        ends = self.shards.starts[shard : shard + 2].astype(np.int32)
        return filters.present[slice(*np.searchsorted(filters.present, ends))]


def store_scan(tasks: Tasks, shards: Shards, scan: Scan) -> StoredScan:
    if (name := _name(shards, scan)) != "words":
        tasks.folder.reserve(name, np.uint64, shards.count, scan.words.stop - scan.words.start)
        tasks.folder.reserve(f"{name}-held", np.bool_, shards.count)
        tasks.each("Copying a segment", partial(_copy, shards, scan), range(len(shards)))
    return tasks.once("Choosing the floor", partial(_settle, shards, scan))


def probed(tasks: Tasks, scan: StoredScan) -> tuple[StoredScan, PackedPairs]:
    """The scan with the floor that it can afford, and the sample's pairs that it should find."""
    parts = spans(len(scan.queries), max(_FEWEST_QUERIES, -(-len(scan.queries) // tasks.slots)))
    found = Neighbours.joined(tasks.each("Scanning a sample", partial(_probe, scan), parts))
    pairs, floor = sample.owed_pairs(found, len(scan.queries), scan.floor)
    return replace(scan, floor=floor), pairs


def with_own_floors(tasks: Tasks, scan: StoredScan, sent: list[str], trees: int) -> StoredScan:
    """As in `Forest`, a node that the pairs `sent` have filled takes only clearly better ones."""
    name = f"{scan.name}-floors-{trees}"
    tasks.folder.reserve(name, np.float64, scan.shards.count)
    work = partial(_raise_floors, scan, sent, name)
    crowded = any(tasks.each("Finding crowds", work, range(len(scan.shards))))
    return replace(scan, own_floors=name) if crowded else scan


def _raise_floors(scan: StoredScan, sent: list[str], name: str, shard: int) -> bool:
    span = scan.shards.span(shard)
    cutoffs = prune(scan.filters(), scan.shards.received(sent, shard), scan.keep)[1][span]
    floors = np.where(cutoffs, cutoffs + _CLEARLY_BETTER, scan.floor)
    scan.shards.folder.fill(name, span.start, [floors])
    return bool(cutoffs.any())


def _name(shards: Shards, scan: Scan) -> str:
    whole = scan.words == slice(0, shards.study.width)
    return "words" if whole else f"segment-{scan.words.start}"


def _copy(shards: Shards, scan: Scan, shard: int) -> None:
    span, name = shards.span(shard), _name(shards, scan)
    words = shards.folder.mapped("words")[span, scan.words].copy()
    shards.folder.fill(name, span.start, [words])
    shards.folder.fill(f"{name}-held", span.start, [np.bitwise_or.reduce(words, axis=1) != 0])


def _settle(shards: Shards, scan: Scan) -> StoredScan:
    folder, options, name = shards.folder, shards.options, _name(shards, scan)
    present = np.arange(shards.count, dtype=np.int32)
    if name != "words":  # which every node has
        present = present[folder.mapped(f"{name}-held")]
    folder.save(f"{name}-present", present)
    filters, party = Filters(folder.mapped(name), present), folder.mapped("party")
    return StoredScan(
        shards,
        scan,
        len(present),
        sample.floor_of(filters, party, scan, 1),
        Seeds.of(filters, options.leaf_size or leaf_size_for(scan), options.max_depth),
        present[forest_search.sampled_rows(shards.count, options)[present]],
        forest_search.tiny_party_rows(filters, party),
    )


def _probe(scan: StoredScan, part: slice) -> Neighbours:
    filters, queries = scan.filters(), scan.queries[part].copy()
    return scan_queries(filters, queries, filters.present, scan.floor, sample.MOST_KEPT)
