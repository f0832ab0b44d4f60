"""A threshold for one of the paper's distances, chosen without labels."""

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.learned.method import link_plaintext
from bloomlink.integration.record_distance import RecordDistance
from bloomlink_common.arrays import Floats
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_linker.linkage.pipeline import Job
from bloomlink_linker.options import Options
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Party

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
    job = Job(None, (Party("all"),), np.zeros(len(pool.record), np.uint8), Options(threads=threads))
    person = link_plaintext(pool, job)[0].labels[pool.first_row]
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
