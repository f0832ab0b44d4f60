"""The nodes of all parties, as arrays that tasks map. A shard is a range of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Study
from bloomlink_linker.comparison import Comparator, RecordFilters, comparator_for
from bloomlink_linker.engines.spark.folder import Folder
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.engines.spark.uploads import DEALT, Uploads, read_uploads
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, Rows, number_nodes, party_order
from bloomlink_linker.records.parties import Party
from bloomlink_linker.search.pairs import PackedPairs, union

_SHARD_ROWS = 1 << 18
_MOST_SHARDS = 512
_PARTITION_BYTES = 1 << 29
_COPY_BYTES = 1 << 20


@dataclass(frozen=True)
class Shards:
    """All that a task needs to find the nodes. It is small, and holds no filter."""

    folder: Folder
    study: Study
    options: Options
    parties: tuple[Party, ...]
    starts: Integers
    """Each shard's first node, and then the number of nodes."""
    sizes: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def count(self) -> int:
        return int(self.starts[-1])

    def span(self, shard: int) -> slice:
        return slice(int(self.starts[shard]), int(self.starts[shard + 1]))

    def partition_rows(self, width: int) -> int:
        """The most rows of so many words that one task should hold."""
        return self.options.partition_rows or _PARTITION_BYTES // (8 * (width + 2))

    def nodes(self) -> Nodes:
        return Nodes(
            self.parties, self.folder.mapped("party"), self.folder.mapped("copies"), self.sizes
        )

    def comparator(self) -> Comparator | RecordFilters:
        return comparator_for(self.study, self.folder.mapped("words"))

    def rows(self, shard: int) -> tuple[Indexes, Rows]:
        """The numbers of a shard's rows, and their nodes as the shard numbers them."""
        dealt, _, rows = self.folder.get(f"rows-{shard}")
        return dealt["row"], rows

    def send_pairs(self, name: str, pairs: PackedPairs) -> None:
        """A pair belongs to the shard of its lower node."""
        shard = np.searchsorted(self.starts[1:] << 32, pairs, side="right")
        self.folder.send(name, pairs, shard, len(self))

    def received(self, names: Iterable[str], shard: int) -> PackedPairs:
        return union(self.folder.receive(name, np.int64, shard) for name in names)


def store_nodes(tasks: Tasks, uploads: Uploads, study: Study, options: Options) -> Shards:
    """Write each node's `words`, `party`, `copies` and `first` row, in the order of `as_nodes`."""
    folder, size = tasks.folder, min(options.partition_rows or _SHARD_ROWS, _SHARD_ROWS)
    count = min(-(-uploads.starts[-1] // size), _MOST_SHARDS)
    order = party_order(uploads.parties, read_uploads(tasks, uploads, count))
    work = partial(_number, folder, np.argsort(order).astype(np.uint8))
    starts = np.append(0, np.cumsum(tasks.each("Setting copies aside", work, range(count))))
    parties = tuple(uploads.parties[index] for index in order)
    shards = Shards(folder, study, replace(options, threads=1), parties, starts, np.empty(0))
    folder.reserve("words", np.uint64, shards.count, study.width)
    for name, dtype in (("party", np.uint8), ("copies", np.int64), ("first", np.int32)):
        folder.reserve(name, dtype, shards.count)
    sizes = tasks.each("Sorting the records", partial(_store, shards), range(count))
    folder.delete(["uploaded"])
    return replace(shards, sizes=np.sum(sizes, axis=0))


def _number(folder: Folder, ranks: Bytes, shard: int) -> int:
    parts = [folder.receive(f"dealt-{party}", DEALT, shard) for party in range(len(ranks))]
    dealt, party = np.concatenate(parts), np.repeat(ranks, [len(part) for part in parts])
    places = dealt["place"].astype(np.int64)
    rows = number_nodes(folder.mapped("uploaded"), dealt["digest"], party, places)
    folder.put(f"rows-{shard}", (dealt, party, rows))
    return len(rows.first)


def _store(shards: Shards, shard: int) -> Floats:
    folder, start = shards.folder, shards.span(shard).start
    dealt, party, rows = folder.get(f"rows-{shard}")
    uploaded, places = folder.mapped("uploaded"), dealt["place"][rows.first]
    blocks = spans(len(places), _COPY_BYTES // uploaded.strides[0])
    folder.fill("words", start, (uploaded.take(places[block], axis=0) for block in blocks))
    own = Nodes.of(shards.parties, party[rows.first], rows.copies())
    folder.fill("party", start, [own.party])
    folder.fill("copies", start, [own.copies])
    folder.fill("first", start, [dealt["row"][rows.first]])
    return own.sizes
