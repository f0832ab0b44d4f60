"""Each shard's candidates: the pairs that were sent to it, each once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bloomlink_common.arrays import Integers
from bloomlink_linker.engines.spark.scans import StoredScan
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.search.forest import strongest
from bloomlink_linker.search.pairs import PackedPairs, union

Scanned = Sequence[tuple[StoredScan, Sequence[str]]]
"""Each scan, and the names that its pairs were sent under."""


@dataclass(frozen=True)
class StoredCandidates:
    shards: Shards
    counts: Integers

    def of(self, shard: int) -> PackedPairs:
        return self.shards.folder.mapped(f"candidates-{shard}")

    def sample(self, most: int) -> PackedPairs:
        """The first pairs. Nodes come in the order of a digest, so those are a fair sample."""
        before = np.cumsum(self.counts) - self.counts
        shards = np.flatnonzero(before < most).tolist()
        return np.concatenate([self.of(shard)[: most - before[shard]] for shard in shards])


def gather(tasks: Tasks, shards: Shards, sent: Sequence[str], scanned: Scanned) -> StoredCandidates:
    """All pairs `sent`, and each node's strongest of each scan."""
    work = partial(_gather, shards, sent, scanned)
    counts = tasks.each("Gathering the candidates", work, range(len(shards)))
    return StoredCandidates(shards, np.array(counts))


def _gather(shards: Shards, sent: Sequence[str], scanned: Scanned, shard: int) -> int:
    kept = [
        strongest(scan.filters(), shards.received(names, shard), scan.keep)
        for scan, names in scanned
    ]
    pairs = union([shards.received(sent, shard), *kept])
    shards.folder.save(f"candidates-{shard}", pairs)
    return len(pairs)
