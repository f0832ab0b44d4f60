"""Comparing people who have several records, on the best evidence that any two of those give."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Indexes, Integers, highest_in_runs
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.agreement import EQUAL, FAR, UNKNOWN
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.comparison.comparator import Comparator, Vectors
from bloomlink_linker.comparison.filters import RecordFilters, dice
from bloomlink_linker.records.pairs import Pairs

_PAIRS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Variants:
    """Node i has record i, and perhaps some of the records that follow the nodes' own."""

    counts: Indexes
    """How many records each node has."""
    starts: Integers
    records: Indexes
    """Those of one node after another."""

    @classmethod
    def of(cls, records: int, variants: Indexes) -> Self:
        """`variants` holds the node of each of the last records."""
        node = np.append(np.arange(records - len(variants)), variants)
        counts = np.bincount(node).astype(np.int32)
        order = np.argsort(node, kind="stable").astype(np.int32)
        return cls(counts, np.cumsum(counts) - counts, order)

    def blocks(self, pairs: Pairs) -> Iterator[tuple[Integers, Pairs, Integers]]:
        """Some pairs that have variants, all their pairs of records, and where each one's start."""
        varied = np.flatnonzero(np.maximum(*pairs.sides(self.counts)) > 1)
        for span in spans(len(varied), _PAIRS_AT_ONCE):
            some = pairs[varied[span]]
            left, right = some.sides(self.counts)
            starts = np.cumsum(left * right) - left * right
            pair = np.repeat(np.arange(len(some)), left * right)
            steps = np.divmod(np.arange(len(pair)) - starts[pair], right[pair])
            sides = zip(some.sides(self.starts), steps, strict=True)
            yield (
                varied[span],
                Pairs(*(self.records[at[pair] + step] for at, step in sides)),
                starts,
            )


class BestVectors(Comparator):
    """Each field counts at its best level, so a name and an address may come from two variants."""

    def __init__(self, of_records: Comparator, variants: Variants) -> None:
        self._of_records, self._variants = of_records, variants
        self.fields, self.anchors = of_records.fields, of_records.anchors
        self.absent_weight = of_records.absent_weight

    def without_counts(self) -> Comparator:
        return BestVectors(self._of_records.without_counts(), self._variants)

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        self._of_records.fill(pairs, vectors)
        for at, records, starts in self._variants.blocks(pairs):
            each = self._of_records.compare(records)
            best = highest_in_runs(256 * (each.levels == EQUAL).sum(axis=1) + each.rarity, starts)
            vectors.rarity[at] = each.rarity[best]
            vectors.keys[at] = np.bitwise_or.reduceat(each.keys, starts)
            # Unsigned, UNKNOWN is worse than any level.
            levels = np.minimum.reduceat(each.levels.view(np.uint8), starts).view(np.int8)
            # A lone name that a variant tries as the given one is no conflict where it is not that.
            usual, given = vectors.levels[at], np.isin(self.fields.kinds, (Kind.GIVEN,))
            gap = given & (usual == UNKNOWN) & (usual != UNKNOWN).any(axis=1, keepdims=True)
            levels[gap & (levels >= FAR)] = UNKNOWN
            self.fields.keep_finest(levels)
            vectors.levels[at] = levels


@dataclass(frozen=True)
class BestFilters(RecordFilters):
    """One filter shows no field, so two people count as their two most alike records."""

    variants: Variants

    def records(self, pairs: Pairs) -> Pairs:
        best, each = (
            Pairs(pairs.left.copy(), pairs.right.copy()),
            RecordFilters(self.study, self.words),
        )
        for at, records, starts in self.variants.blocks(pairs):
            alike = (dice(each.overlaps(records)) * 2**20).astype(np.int64)
            chosen = records[highest_in_runs(alike, starts)]
            best.left[at], best.right[at] = chosen.left, chosen.right
        return best
