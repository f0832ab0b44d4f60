"""The model of fields is fitted in one task, to the comparison vectors of a sample of pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_linker.comparison import Comparator, Vectors
from bloomlink_linker.engines.spark.shards import Edges, Held, Shards
from bloomlink_linker.engines.spark.stages import Inbox, Sent, Shuffle
from bloomlink_linker.model.coverage import FAIR_NODES
from bloomlink_linker.model.scorer import Model, fit_scorer
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import among, pack, unpack

FITTED_PAIRS = 500_000
"""At most so many across parties, and so many within them."""
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class _Sample(Nodes):
    """The ends of one pair in so many `steps`, across parties and within. It counts for all."""

    steps: np.ndarray
    numbers: Indexes

    def copied(self) -> Pairs:
        return (pairs := super().copied())[_drawn(*pairs.sides(self.numbers), self.steps[1])]

    def row_pairs(self, pairs: Pairs) -> Floats:
        steps: Floats = self.steps.take(np.equal(*pairs.sides(self.party)))
        return super().row_pairs(pairs) * steps


class _Recalled(Comparator):
    """It has the first nodes' records, and for other pairs the vectors that their shards found."""

    def __init__(self, first: Any, known: np.ndarray, vectors: Vectors, plain: Vectors) -> None:
        self.fields, self.anchors = first.fields, first.anchors
        self._first, self._known, self._vectors, self._plain = first, known, vectors, plain

    def without_counts(self) -> Comparator:
        return _Recalled(self._first.without_counts(), self._known, self._plain, self._plain)

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        new = ~among(asked := pack(pairs.left, pairs.right), self._known)
        found = self._vectors[np.searchsorted(self._known, asked[~new])]
        for name, column in vars(found + self._first.compare(pairs[new])).items():
            getattr(vectors, name)[np.argsort(new, kind="stable")] = column


def fit_field_models(shards: Shards, found: Shuffle, *records: Shuffle) -> list[Model]:
    """The model of all pairs and, if parties are kept apart, each one's own."""
    steps = 1 + np.sum(found.notes.each(np.ndarray), axis=0) // FITTED_PAIRS

    def compare(inbox: Inbox) -> Sent:
        excerpt: Any = shards.excerpt(inbox)
        held, (own, other, within) = inbox[Held], inbox[Edges]
        mine, first = shards.of(held.node) == inbox.shard, shards.rank(held.node) < FAIR_NODES
        copied = held.node[mine & ~held.further & (held.copies > 1)]
        own, other = np.append(own, copied), np.append(other, copied)
        drawn = _drawn(own, other, steps.take(np.append(within, copied >= 0)))
        ends = mine & ~held.further & (first | np.isin(held.node, own[drawn]))
        own, other = own[drawn & (own <= other)], other[drawn & (own <= other)]
        both = excerpt.comparator, excerpt.comparator.without_counts()
        yield 0, held[mine & first]
        yield 0, (held.node[ends], held.party[ends], held.copies[ends], own, other)
        yield 0, [comparator.compare(excerpt.pairs(own, other)) for comparator in both]

    def fit(inbox: Inbox) -> list[Model]:
        numbers, party, copies, *ends = map(np.concatenate, zip(*inbox.each(tuple), strict=True))
        order = np.argsort(known := pack(*np.searchsorted(numbers, ends).astype(np.int32)))
        vectors = (Vectors.joined(each)[order] for each in zip(*inbox.each(list), strict=True))
        comparator = _Recalled(shards.excerpt(inbox).comparator, known[order], *vectors)
        nodes = _Sample(shards.parties, party, copies, shards.sizes, steps, numbers)
        pairs = Pairs(*unpack(known[order]))
        pairs = pairs[pairs.left < pairs.right]
        scorer = fit_scorer(nodes, comparator, pairs, shards.options, apart=shards.apart)
        return [scorer.model, *scorer.own]

    sample = shards.cluster.stage("Comparing a sample", compare, found, *records)
    return shards.cluster.ask("Fitting", fit, sample)


def _drawn(one: Indexes, other: Indexes, step: np.ndarray) -> Flags:
    """By a hash, since equal records of two parties have adjacent numbers."""
    lot = (pack(one, other).view(np.uint64) * MIXER >> 32).view(np.int64)
    return np.asarray(lot * step < 1 << 32)
