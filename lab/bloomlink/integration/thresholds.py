"""A threshold for one of the paper's distances, chosen without labels."""

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.method import learned_rows
from bloomlink.integration.record_distance import RecordDistance
from bloomlink.integration.settings import EVEN_ODDS
from bloomlink_common.arrays import Floats
from bloomlink_common.runtime.kernels import in_threads, spans

_SAMPLE = 500
_FALSE_LINK_COST = 2
"""Single linkage passes each false link on to two whole clusters."""


def unlabelled_threshold(pool: Pool, distance: RecordDistance, threads: int | None) -> float:
    """The distance at which most records reach their own person and fewest another.

    The clusters of the learned distance stand in for the labels.
    """
    records = np.flatnonzero(distance.comparable()).astype(np.int32)
    if len(records) < 2:
        return 0.0
    learned = learned_rows(pool, np.zeros(len(pool.record), np.uint8), threads)
    person = learned.tree.cut(EVEN_ODDS)[pool.first_row]
    sample = np.random.default_rng(0).permutation(records)[:_SAMPLE]

    def nearest(span: slice) -> Floats:
        pairs = Pairs.grid(sample, records[span])
        apart, same = distance.between(pairs), np.equal(*pairs.sides(person))
        kinds = (same & (pairs.left != pairs.right), ~same)
        return np.array([apart.min(axis=1, where=kind, initial=np.inf) for kind in kinds])

    own, other = np.sort(np.min(in_threads(nearest, spans(len(records), 256), threads), axis=0))
    steps = np.append(0.0, own[np.isfinite(own)])
    reached, mistaken = (np.searchsorted(found, steps, side="right") for found in (own, other))
    return float(steps[np.argmax(reached - _FALSE_LINK_COST * mistaken)])
