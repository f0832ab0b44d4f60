"""Single linkage in linear memory: of all the links found, only a spanning forest is kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bloomlink.integration.blocks import Block
from bloomlink.integration.record_distance import RecordDistance
from bloomlink_common.arrays import Floats
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.records.pairs import Pairs

_TILES_AT_ONCE = 32


@dataclass(frozen=True)
class Search:
    """The paper's algorithms differ in these and in their blocks."""

    ceiling: float
    """No pair further apart is kept."""
    ordered: bool
    """Whether the shortest links are kept, which makes the forest a dendrogram."""
    fced: bool
    threads: int | None


def no_links(count: int) -> Dendrogram:
    return Dendrogram(count, np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


def grown(
    forest: Dendrogram, blocks: list[Block], distance: RecordDistance, search: Search
) -> Dendrogram:
    """The forest with the blocks' links added. A height is a negated distance."""

    def links(tile: Pairs) -> tuple[Pairs, Floats]:
        return distance.within(tile, search.ceiling, fced=search.fced)

    tiles = (tile for block in blocks for tile in block.tiles())
    total = sum(1 for block in blocks for _ in block.tiles())
    waiting: list[tuple[Pairs, Floats]] = []
    held = 0
    with progress.bar("Comparing records", total) as advance:
        while some := list(islice(tiles, _TILES_AT_ONCE)):
            found = in_threads(links, some, search.threads)
            waiting += found
            held += sum(len(distances) for _, distances in found)
            if held > forest.count:
                forest, waiting, held = _pruned(forest, waiting, search.ordered), [], 0
            advance(len(some))
    return _pruned(forest, waiting, search.ordered)


def _pruned(forest: Dendrogram, found: Iterable[tuple[Pairs, Floats]], ordered: bool) -> Dendrogram:
    """Kruskal's algorithm: keep the links that join two clusters."""
    parts = [(forest.left, forest.right, forest.height)]
    parts += [(pairs.left, pairs.right, -distances) for pairs, distances in found]
    left, right, height = (np.concatenate(column) for column in zip(*parts, strict=True))
    if ordered:
        order = np.argsort(-height)
        left, right, height = left[order], right[order], height[order]
    joins = Dendrogram(forest.count, left, right, height).pairs_added() > 0
    return Dendrogram(forest.count, left[joins], right[joins], height[joins])
