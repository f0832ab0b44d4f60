"""The model of one filter takes the core's steps, each on every shard or else on the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.engines.spark.shards import Edges, Excerpt, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.model.one_filter.filter_model import Census, FilterModel, Fitting
from bloomlink_linker.model.one_filter.likeness import Likeness
from bloomlink_linker.model.one_filter.own_model import OwnFilterModel, fittings_alone


class Rivalry(Table):
    """What the model needs of each node. The last column of each is for its party's own model."""

    node: Indexes
    degree: Floats
    best: Bytes


def fit_filter_models(shards: Shards, *near: Shuffle) -> tuple[list[FilterModel], Shuffle]:
    """The models, and the `Rivalry` of each shard's nodes and of their neighbours."""
    steps, cluster = _Steps(shards), shards.cluster
    steps.floor = cluster.ask("Fitting", lambda inbox: steps.fittings(inbox)[1][0].floor, *near)
    counted = cluster.stage("Counting rivals", steps.count, *near)
    steps.likenesses = cluster.ask("Fitting", steps.learn_likenesses, *near, counted)
    graded = cluster.stage("Grading", steps.count, *near, counted)
    for parts in zip(*graded.notes.each(list), strict=True):
        steps.totals.append(Census(*(np.sum(each, axis=0) for each in zip(*parts, strict=True))))
    return cluster.ask("Fitting", steps.learn_models, *near, graded), graded


@dataclass
class _Steps:
    """Its lists have an entry for the model of all pairs, and then for each party's own."""

    shards: Shards
    floor: float | None = None
    likenesses: list[Likeness] = field(default_factory=list)
    totals: list[Census] = field(default_factory=list)

    def fittings(self, inbox: Inbox) -> tuple[Excerpt, list[Fitting]]:
        shards, excerpt, edges = self.shards, self.shards.excerpt(inbox), inbox[Edges]
        edges = edges[(edges.own < edges.other) | (shards.of(edges.other) != inbox.shard)]
        nodes, filters = excerpt.nodes, excerpt.comparator
        assert isinstance(filters, RecordFilters)
        own = slice(*np.searchsorted(shards.of(excerpt.numbers), [inbox.shard, inbox.shard + 1]))
        pairs = excerpt.pairs(edges.own, edges.other)
        alone = fittings_alone(nodes, filters, pairs[edges.within], own) if shards.apart else ()
        return excerpt, [Fitting(nodes, filters, [pairs].copy, own, self.floor), *alone]

    def count(self, inbox: Inbox) -> Sent:
        """Each node's degree or, once there are likenesses, its best grades too."""
        excerpt, fittings = self.fittings(inbox)
        node, known, censuses = excerpt.numbers, _known(excerpt, inbox), []
        best = np.zeros((len(node), len(self.shards.parties) + 1), np.uint8)
        found = Rivalry(node, np.zeros((len(node), 2)), best)
        for model, fitting in enumerate(fittings):
            rows = excerpt.nodes.party == model - 1 if model else node >= 0
            degree = next(known)[0] if self.likenesses else fitting.degree()
            found.degree[rows, min(model, 1)] = degree
            if self.likenesses:
                columns = slice(-1, None) if model else slice(-1)
                likeness = self.likenesses[model].of_nodes(degree)
                census, best[rows, columns] = fitting.census(likeness)
                censuses.append(census)
        yield DRIVER, censuses
        yield inbox.shard, found[self.shards.of(node) == inbox.shard]
        yield from self.shards.to_neighbours(found, inbox)

    def learn_likenesses(self, inbox: Inbox) -> list[Likeness]:
        excerpt, fittings = self.fittings(inbox)
        times = self.shards.nodes.sum() / max(self.shards.nodes[0], 1)
        each = zip(fittings, _known(excerpt, inbox), strict=False)
        return [step.likeness(degree, times).of_nodes(degree[:0]) for step, (degree, _) in each]

    def learn_models(self, inbox: Inbox) -> list[FilterModel]:
        excerpt, fittings = self.fittings(inbox)
        each = zip(fittings, self.likenesses, self.totals, _known(excerpt, inbox), strict=False)
        return [
            step.model(likeness.of_nodes(degree), total, best).of_nodes(degree[:0], best[:0])
            for step, likeness, total, (degree, best) in each
        ]


def for_nodes(models: Sequence[FilterModel], excerpt: Excerpt, inbox: Inbox) -> list[FilterModel]:
    whole, *own = map(lambda model, known: model.of_nodes(*known), models, _known(excerpt, inbox))
    return [whole, *(OwnFilterModel.of_each_party(excerpt.nodes, own) if own else ())]


def _known(excerpt: Excerpt, inbox: Inbox) -> Iterator[tuple[Floats, Bytes]]:
    """For each model, the degrees and best grades of its nodes."""
    _, degree, best = inbox[Rivalry][np.argsort(inbox[Rivalry].node)]
    yield degree[:, 0], best[:, :-1]
    for party in range(len(excerpt.nodes.parties)):
        yield degree[excerpt.nodes.party == party, 1], best[excerpt.nodes.party == party, -1:]
