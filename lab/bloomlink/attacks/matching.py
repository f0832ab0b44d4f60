"""The best person for each row, where the log likelihood is an inner product."""

from collections.abc import Callable

import numpy as np

from bloomlink.attacks.bits import Matrix
from bloomlink.attacks.view import Matches
from bloomlink_common.arrays import Integers
from bloomlink_common.kernels import spans

_BLOCK_PEOPLE = 2_048


def best_matches(
    rows: Integers, queries: Matrix, people: int, vectors: Callable[[slice], Matrix]
) -> Matches:
    """`vectors` gives those of a span of the people, which need never be in memory at once."""
    best, top, total = (
        np.zeros(len(rows), np.int64),
        np.full(len(rows), -np.inf),
        np.zeros(len(rows)),
    )
    for span in spans(people, _BLOCK_PEOPLE):
        scores = queries @ vectors(span).T
        columns = scores.argmax(axis=1)
        highest = scores[np.arange(len(rows)), columns]
        scores -= highest[:, None]
        mass = np.exp(np.maximum(scores, -30, out=scores), out=scores).sum(axis=1)
        best = np.where(highest > top, span.start + columns, best)
        top, before = np.maximum(top, highest), top
        total = total * np.exp(before - top) + mass * np.exp(highest - top)
    return Matches(rows, best, -np.log(np.maximum(total - 1, 1e-7)))


def nearest(rows: Integers, points: Matrix, others: Matrix, used: Matrix | None = None) -> Matches:
    """By half the squared distance, over the coordinates that each point has `used`."""
    if used is None:
        queries = np.column_stack([points, np.ones(len(points), np.float32)])
        vectors = np.column_stack([others, (others**2).sum(axis=1) / -2])
    else:
        queries, vectors = np.hstack([points * used, used]), np.hstack([others, others**2 / -2])
    return best_matches(rows, queries, len(others), vectors.__getitem__)
