"""A threshold for one of the paper's distances, chosen without labels."""

from dataclasses import replace

import numpy as np

from bloomlink.integration.distances import Pairs
from bloomlink.integration.record_distance import RecordDistance
from bloomlink_common.arrays import Floats, Indexes
from bloomlink_common.kernels import in_threads, spans

_SAMPLE = 300
_FALSE_LINK_COST = 10
"""Single linkage passes each false link on to two whole clusters."""


def unlabelled_threshold(distance: RecordDistance, threads: int | None) -> float:
    """The distance that reaches many records' nearest neighbours, and few invented people's.

    An invented person takes each value from another record, so all its neighbours are strangers.
    """
    records = np.flatnonzero(distance.comparable()).astype(np.int32)
    if len(records) < 2:
        return 0.0
    random = np.random.default_rng(0)
    sample = random.permutation(records)[:_SAMPLE]
    real = np.sort(_nearest(distance, sample, records, threads))
    larger, invented = _with_invented(distance, records, random)
    chance = np.sort(_nearest(larger, invented, records, threads))

    steps = np.unique(np.concatenate([[0.0], real, chance]))
    steps = steps[np.isfinite(steps)]
    reached, mistaken = (
        np.searchsorted(nearest, steps, side="right") / len(nearest) for nearest in (real, chance)
    )
    return float(steps[np.argmax(reached - _FALSE_LINK_COST * mistaken)])


def _with_invented(
    distance: RecordDistance, records: Indexes, random: np.random.Generator
) -> tuple[RecordDistance, Indexes]:
    count = len(distance.terms[0].attribute.codes)
    terms = []
    for term in distance.terms:
        codes = term.attribute.codes
        longer = np.append(codes, codes[random.choice(records, _SAMPLE)])
        terms.append(replace(term, attribute=replace(term.attribute, codes=longer)))
    return replace(distance, terms=tuple(terms)), np.arange(count, count + _SAMPLE, dtype=np.int32)


def _nearest(
    distance: RecordDistance, queries: Indexes, records: Indexes, threads: int | None
) -> Floats:
    def among(span: slice) -> Floats:
        pairs = Pairs.grid(queries, records[span])
        found = np.where(pairs.left == pairs.right, np.inf, distance.between(pairs))
        least: Floats = found.min(axis=1)
        return least

    nearest: Floats = np.min(in_threads(among, spans(len(records), 512), threads), axis=0)
    return nearest
