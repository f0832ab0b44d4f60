"""Block, compare, learn and cluster by average linkage."""

from typing import NamedTuple

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.candidates import equal_in, sharing_a_key, unpacked
from bloomlink.integration.learned.chance import chance_of
from bloomlink.integration.learned.holdings import Holdings
from bloomlink.integration.learned.keys import chosen_keys
from bloomlink.integration.learned.levels import agreement
from bloomlink.integration.learned.model import Model, fitted
from bloomlink.integration.settings import EVEN_ODDS, LEAST_PROBABILITY
from bloomlink_common.arrays import Bytes, Flags, Floats, Integers
from bloomlink_common.runtime import progress
from bloomlink_linker.clustering import Dendrogram, agglomerate, components
from bloomlink_linker.options import Method


class Learned(NamedTuple):
    tree: Dendrogram
    """Over the rows. A height is a probability."""
    compared: int
    keys: list[str]


class _Graph(NamedTuple):
    """Packed pairs of records. A record paired with itself stands for its equal rows."""

    packed: Integers
    probability: Floats
    weight: Floats

    def where(self, chosen: Flags) -> "_Graph":
        return _Graph(self.packed[chosen], self.probability[chosen], self.weight[chosen])

    def links(self, least: float) -> Pairs:
        return unpacked(self.packed[self.probability >= least])


def learned_rows(pool: Pool, party: Bytes, threads: int | None) -> Learned:
    holdings = Holdings.of(pool, party)
    with progress.bar("Blocking"):
        keys = chosen_keys(pool)
        repeated = np.flatnonzero(holdings.rows > 1)
        packed = np.append(repeated << 32 | repeated, sharing_a_key(pool, keys, threads))
    with progress.bar("Comparing records"):
        pairs = unpacked(packed)
        levels = agreement(pool, pairs, threads)
    with progress.bar("Learning"):
        model = fitted(pool, holdings, chance_of(pool, threads), pairs, levels)
        graph = _Graph(packed, *model.judge(pairs, levels))
    with progress.bar("Clustering"):
        own = graph.probability[: len(repeated)]
        copies = np.full(pool.count, -np.inf)
        copies[repeated] = np.where(own >= LEAST_PROBABILITY, own, -np.inf)
        exclusive = holdings.exclusive(graph.links(EVEN_ODDS))
        tree = _clustered(_completed(graph, model, threads), exclusive)
        # Equal rows that say too little to join by themselves still go wherever one of them goes.
        for end in (tree.left, tree.right):
            np.maximum.at(copies, end, tree.height)
    names = [" + ".join(map(str, key)) for key in keys]
    return Learned(pool.over_rows(tree, copies), len(packed) - len(repeated), names)


def _completed(graph: _Graph, model: Model, threads: int | None) -> _Graph:
    """The pairs that some chain of links joins, blocked together or not, so that each has a say."""
    strong, pairs = graph.links(LEAST_PROBABILITY), unpacked(graph.packed)
    component = components(model.pool.count, strong.left, strong.right)
    inside = graph.where(np.equal(*pairs.sides(component)) & (pairs.left != pairs.right))
    packed = np.setdiff1d(equal_in([component + 1]), inside.packed, assume_unique=True)
    others = unpacked(packed)
    probability, weight = model.judge(others, agreement(model.pool, others, threads))
    return _Graph(
        np.append(inside.packed, packed),
        np.append(inside.probability, probability),
        np.append(inside.weight, weight),
    )


def _clustered(graph: _Graph, exclusive: Integers) -> Dendrogram:
    pairs = unpacked(graph.packed)
    return agglomerate(
        len(exclusive),
        pairs.left,
        pairs.right,
        graph.probability,
        Method.AVERAGE,
        weight=graph.weight,
        exclusive=exclusive,
        floor=LEAST_PROBABILITY,
    )
