"""Block, compare, learn and cluster by average linkage."""

from typing import NamedTuple

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.learned.candidates import equal_in, sharing_a_key, unpacked
from bloomlink.integration.learned.chance import chance_of, random_pairs
from bloomlink.integration.learned.holdings import Holdings
from bloomlink.integration.learned.keys import chosen_keys
from bloomlink.integration.learned.levels import agreement
from bloomlink.integration.learned.model import Model, fitted
from bloomlink.integration.settings import LEAST_PROBABILITY
from bloomlink_common import progress
from bloomlink_common.arrays import Bytes, Floats, Integers
from bloomlink_linker.clustering import Dendrogram, agglomerate, components
from bloomlink_linker.options import Method


class Learned(NamedTuple):
    tree: Dendrogram
    """Over the rows. A height is a probability."""
    compared: int
    keys: list[str]


def learned_rows(pool: Pool, party: Bytes, threads: int | None) -> Learned:
    holdings = Holdings.of(pool, party)
    with progress.bar("Blocking"):
        keys = chosen_keys(pool)
        repeated = np.flatnonzero(holdings.rows > 1)
        packed = np.append(repeated << 32 | repeated, sharing_a_key(pool, keys, threads))
    with progress.bar("Comparing records"):
        pairs, drawn = unpacked(packed), random_pairs(pool.count)
        levels = agreement(pool, pairs, threads)
        alone = np.arange(pool.count, dtype=np.int32)
        chance = chance_of(pool, alone, drawn, agreement(pool, drawn, threads))
    with progress.bar("Learning"):
        model = fitted(pool, holdings, chance, pairs, levels)
        probability = model.probability(pairs, levels)
    with progress.bar("Clustering"):
        own, probability = np.split(probability, [len(repeated)])
        copies = np.full(pool.count, -np.inf)
        copies[repeated] = np.where(own >= LEAST_PROBABILITY, own, -np.inf)
        tree, more = _clustered(model, packed[len(repeated) :], probability, threads)
    names = [" + ".join(map(str, key)) for key in keys]
    return Learned(pool.over_rows(tree, copies), len(probability) + more, names)


def _clustered(
    model: Model, packed: Integers, probability: Floats, threads: int | None
) -> tuple[Dendrogram, int]:
    """Records that some chain of links joins are all compared, so that each pair has a say."""
    count = model.pool.count
    strong = unpacked(packed[probability >= LEAST_PROBABILITY])
    component = components(count, strong.left, strong.right)
    inside = np.equal(*unpacked(packed).sides(component))
    others = np.setdiff1d(equal_in([component + 1]), packed[inside], assume_unique=True)
    more = model.probability(unpacked(others), agreement(model.pool, unpacked(others), threads))
    pairs = unpacked(np.append(packed[inside], others))
    tree = agglomerate(
        count,
        pairs.left,
        pairs.right,
        np.append(probability[inside], more),
        Method.AVERAGE,
        floor=LEAST_PROBABILITY,
    )
    return tree, len(others)
