"""The scorer is fitted on a sample in one task, and then each shard scores its candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.clustering.graph import free_of_duplicates, merge_confidence, merges_of_rows
from bloomlink_linker.comparison import Comparator, Vectors
from bloomlink_linker.engines.spark.candidates import StoredCandidates
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.model.field_model import FieldModel
from bloomlink_linker.model.one_filter import FilterModel
from bloomlink_linker.model.scorer import Graph, Model, Scorer, fit_own_models
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import unpack
from bloomlink_linker.summary.diagnostics import observe, score_counts
from bloomlink_linker.summary.run import Observed

MERGE = np.dtype([("left", "i4"), ("right", "i4"), ("height", "f8"), ("confidence", "f8")])
"""A step of the dendrogram, between two rows."""

_MOST_BLOCKS = 64
_PAIRS_FOR_A_ROW = 2
"""A sample holds this many pairs for each row that a partition may hold."""


@dataclass(frozen=True)
class Excerpt(Scorer):
    """The scorer of some nodes that are numbered afresh, so that a task's arrays stay small."""

    whole: Scorer
    taken: Indexes
    """Each node's number in the whole."""

    @classmethod
    def among(cls, shards: Shards, taken: Indexes) -> "Excerpt":
        whole = scorer_of(shards)
        party, copies = whole.nodes.party[taken], whole.nodes.copies[taken]
        nodes = replace(whole.nodes, party=party, copies=copies)
        return cls(nodes, whole.comparator, whole.model, whole.options, whole.own, whole, taken)

    def score(self, pairs: Pairs, vectors: Vectors | None = None) -> Graph:
        return replace(self.whole.score(Pairs(*pairs.sides(self.taken)), vectors), pairs=pairs)

    def merges(self, dendrogram: Dendrogram, row: Indexes, node: Indexes) -> np.ndarray:
        """A dendrogram as MERGE, given the row and the whole's node for each of its leaves."""
        merges = np.empty(len(dendrogram.left), MERGE)
        merges["left"], merges["right"] = row[dendrogram.left], row[dendrogram.right]
        merges["height"] = dendrogram.height
        merges["confidence"] = merge_confidence(self.whole, dendrogram, node)
        return merges


def score(tasks: Tasks, found: StoredCandidates) -> tuple[Flags, Integers]:
    """Store the `models` and score. Return the parties free of duplicates, and `score_counts`."""
    tasks.once(
        "Fitting the scorer",
        lambda: found.shards.folder.put("models", (fitted(found), _own_models(found))),
    )
    scored = tasks.each("Scoring", partial(_score, found), range(len(found.shards)))
    return np.all([free for free, _ in scored], 0), np.sum([counts for _, counts in scored], 0)


def fitted(found: StoredCandidates) -> Model:
    """The model of one filter needs each node's rivals, so it streams through all candidates."""
    nodes, comparator = found.shards.nodes(), found.shards.comparator()
    if not isinstance(comparator, Comparator):
        return FilterModel.fit(nodes, comparator, lambda: _blocks(found))
    sample = _sample(found)
    share = (len(sample) or 1) / (int(found.counts.sum()) or 1)
    return FieldModel.fit(nodes, comparator, sample, sampled=share)


def scorer_of(shards: Shards, model: Model | None = None) -> Scorer:
    model, own = (model, ()) if model else shards.folder.get("models")
    return Scorer(shards.nodes(), shards.comparator(), model, shards.options, own)


def _own_models(found: StoredCandidates) -> tuple[Model, ...]:
    shards = found.shards
    if not shards.study.keeps_parties_apart or len(shards.parties) == 1:
        return ()
    return fit_own_models(shards.nodes(), shards.comparator(), lambda: _blocks(found))


def graph_of(found: StoredCandidates, shard: int) -> Graph:
    return Graph(Pairs(*unpack(found.of(shard))), *found.shards.folder.mapped(f"scores-{shard}"))


def observed(found: StoredCandidates, counts: Integers) -> Observed:
    shards, sample = found.shards, _sample(found)
    first = np.flatnonzero(np.cumsum(found.counts) - found.counts <= len(sample))
    scores = np.hstack([shards.folder.mapped(f"scores-{shard}") for shard in first])
    graph = Graph(sample, *scores[:, : len(sample)])
    return observe(scorer_of(shards), graph, counts)


def _blocks(found: StoredCandidates) -> Iterator[Pairs]:
    for shards in np.array_split(range(len(found.shards)), min(len(found.shards), _MOST_BLOCKS)):
        yield Pairs(*unpack(np.concatenate([found.of(shard) for shard in shards])))


def _sample(found: StoredCandidates) -> Pairs:
    return Pairs(*unpack(found.sample(_PAIRS_FOR_A_ROW * found.shards.partition_rows(16))))


def _score(found: StoredCandidates, shard: int) -> tuple[Flags, Integers]:
    """Write `scores-SHARD`, and the merges of the shard's nodes with their copies."""
    shards, span = found.shards, found.shards.span(shard)
    left, right = unpack(found.of(shard))
    own = np.arange(span.start, span.stop, dtype=np.int32)
    # After the shard's own nodes comes the other end of each pair.
    scorer = Excerpt.among(shards, np.append(own, right))
    others = np.arange(len(own), len(own) + len(right), dtype=np.int32)
    pairs = Pairs(left - np.int32(span.start), others)
    graph = scorer.score(pairs)
    shards.folder.save(f"scores-{shard}", np.stack([graph.score, graph.weight]))

    numbers, rows = shards.rows(shard)
    copies = merges_of_rows(scorer, Dendrogram(0, own[:0], own[:0], np.empty(0)), rows)
    merges = scorer.merges(copies, numbers, rows.node + np.int32(span.start))
    shards.folder.save(f"merges-of-copies-{shard}", merges)
    shards.folder.save(f"empty-{shard}", numbers[rows.node < 0])
    free = free_of_duplicates(scorer.nodes, pairs[graph.score >= scorer.cut])
    return free, score_counts(scorer, graph)
