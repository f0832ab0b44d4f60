"""The model of one filter takes the core's steps, each on every shard or else on the first."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.engines.spark.shards import Edges, Excerpt, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.model.one_filter.filter_model import Census, FilterModel, Fitting
from bloomlink_linker.model.one_filter.own_model import OwnFilterModel, fittings_alone


class Rivalry(Table):
    """What the model needs of each node. The last column of each is for its party's own model."""

    node: Indexes
    degree: Floats
    best: Bytes


def fit_filter_models(shards: Shards, *near: Shuffle) -> tuple[list[FilterModel], Shuffle]:
    """The models, and the `Rivalry` of each shard's nodes and of their neighbours."""
    floor, likenesses, cluster = None, list[Any](), shards.cluster

    def fittings(inbox: Inbox) -> tuple[Excerpt, list[Fitting]]:
        excerpt, edges = shards.excerpt(inbox), inbox[Edges]
        edges = edges[(edges.own < edges.other) | (shards.of(edges.other) != inbox.shard)]
        pairs, filters = excerpt.pairs(edges.own, edges.other), excerpt.comparator
        assert isinstance(filters, RecordFilters)
        own = slice(*np.searchsorted(shards.of(excerpt.numbers), [inbox.shard, inbox.shard + 1]))
        alone = (
            fittings_alone(excerpt.nodes, filters, pairs[edges.within], own) if shards.apart else ()
        )
        return excerpt, [Fitting(excerpt.nodes, filters, [pairs].copy, own, floor), *alone]

    def count(inbox: Inbox) -> Sent:
        """Each node's degree or, once there are likenesses, its best grades too."""
        excerpt, each = fittings(inbox)
        node, known, censuses = excerpt.numbers, _known(excerpt, inbox), []
        degree, best = (
            np.zeros((len(node), 2)),
            np.zeros((len(node), len(shards.parties) + 1), "u1"),
        )
        for model, fitting in enumerate(each):
            rows = excerpt.nodes.party == model - 1 if model else node >= 0
            degree[rows, min(model, 1)] = own = next(known)[0] if likenesses else fitting.degree()
            if likenesses:
                columns = slice(-1, None) if model else slice(-1)
                census, best[rows, columns] = fitting.census(likenesses[model].of_nodes(own))
                censuses.append(census)
        yield DRIVER, censuses
        yield inbox.shard, Rivalry(node, degree, best)[shards.of(node) == inbox.shard]
        yield from shards.to_neighbours(Rivalry(node, degree, best), inbox)

    def learn(inbox: Inbox) -> Iterator[Any]:
        """The likenesses or, once there are those, the models."""
        (excerpt, each), times = fittings(inbox), shards.nodes.sum() / max(shards.nodes[0], 1)
        for model, (degree, best) in zip(range(len(each)), _known(excerpt, inbox), strict=False):
            if likenesses:
                fitted = each[model].model(likenesses[model].of_nodes(degree), totals[model], best)
                yield fitted.of_nodes(degree[:0], best[:0])
            else:
                yield each[model].likeness(degree, times).of_nodes(degree[:0])

    floor, totals = cluster.ask("Fitting", lambda inbox: fittings(inbox)[1][0].floor, *near), []
    counted = cluster.stage("Counting rivals", count, *near)
    likenesses = cluster.ask("Fitting", lambda inbox: [*learn(inbox)], *near, counted)
    graded = cluster.stage("Grading", count, *near, counted)
    for parts in zip(*graded.notes.each(list), strict=True):
        totals.append(Census(*(np.sum(each, axis=0) for each in zip(*parts, strict=True))))
    return cluster.ask("Fitting", lambda inbox: [*learn(inbox)], *near, graded), graded


def for_nodes(models: Sequence[FilterModel], excerpt: Excerpt, inbox: Inbox) -> list[FilterModel]:
    whole, *own = map(lambda model, known: model.of_nodes(*known), models, _known(excerpt, inbox))
    return [whole, *(OwnFilterModel.of_each_party(excerpt.nodes, own) if own else ())]


def _known(excerpt: Excerpt, inbox: Inbox) -> Iterator[tuple[Floats, Bytes]]:
    """For each model, the degrees and best grades of its nodes."""
    _, degree, best = inbox[Rivalry][np.argsort(inbox[Rivalry].node)]
    yield degree[:, 0], best[:, :-1]
    for party in range(len(excerpt.nodes.parties)):
        yield degree[excerpt.nodes.party == party, 1], best[excerpt.nodes.party == party, -1:]
