"""Each shard gets its neighbours' records, and scores its candidates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bloomlink_common.arrays import Floats, Indexes
from bloomlink_linker.clustering.graph import free_of_duplicates
from bloomlink_linker.engines.spark.field_model import fit_field_models
from bloomlink_linker.engines.spark.filter_model import fit_filter_models, for_nodes
from bloomlink_linker.engines.spark.shards import Edges, Excerpt, Held, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.model.scorer import Graph, Scorer
from bloomlink_linker.summary.diagnostics import score_counts


class Scored(Table):
    left: Indexes
    right: Indexes
    score: Floats
    weight: Floats

    def graph(self, excerpt: Excerpt) -> Graph:
        return Graph(excerpt.pairs(self.left, self.right), self.score, self.weight)


class Strong(Table):
    """A pair that could merge, and the neighbour's leader: the lowest that it could, or itself."""

    node: Indexes
    neighbour: Indexes
    leader: Indexes


def score(shards: Shards, found: Shuffle) -> tuple[Sequence[Any], list[Shuffle], Shuffle]:
    """The models; each shard's `Scored` and `Strong`, with any `Rivalry`; and its neighbours."""

    def work(inbox: Inbox) -> Sent:
        (excerpt, scorer), edges = scorer_of(shards, models, inbox), inbox[Edges]
        graph = scorer.score(excerpt.pairs(edges.own, edges.other))
        own, other, _ = edges[graph.score >= scorer.floor]
        lowest = other[np.searchsorted(own, own)]  # the edges are sorted
        yield shards.of(other), Strong(other, own, np.minimum(own, lowest))
        graph = graph[edges.own < edges.other]
        yield inbox.shard, Scored(*graph.pairs.sides(excerpt.numbers), graph.score, graph.weight)
        free = free_of_duplicates(excerpt.nodes, graph.pairs[graph.score >= scorer.cut])
        yield DRIVER, (free, score_counts(scorer, graph))

    stage, own = shards.cluster.stage, (found, shards.stored)
    near = stage("Sending records", lambda inbox: shards.to_neighbours(inbox[Held], inbox), *own)
    models: Sequence[Any]
    if shards.study.scheme.has_one_filter:
        models, *more = fit_filter_models(shards, *own, near)
    else:
        models, more = fit_field_models(shards, *own, near), []
    return models, [stage("Scoring", work, *own, near, *more), *more], near


def scorer_of(shards: Shards, models: Sequence[Any], inbox: Inbox) -> tuple[Excerpt, Scorer]:
    excerpt = shards.excerpt(inbox)
    whole, *own = (
        for_nodes(models, excerpt, inbox) if shards.study.scheme.has_one_filter else models
    )
    return excerpt, Scorer(excerpt.nodes, excerpt.comparator, whole, shards.options, tuple(own))
