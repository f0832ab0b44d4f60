"""The best person for each row, where the log likelihood is an inner product."""

from collections.abc import Callable

import numpy as np

from bloomlink.attacks.hamming import Matrix
from bloomlink.attacks.view import Matches
from bloomlink_common.arrays import Integers
from bloomlink_common.runtime.kernels import spans

_BLOCK_PEOPLE = 2_048
_BLOCK_PAIRS = 4_000_000
_BALANCING_STEPS = 12
_BALANCING_PAIRS = 4_000_000_000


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
        _exponentiate(scores, highest)
        best = np.where(highest > top, span.start + columns, best)
        top, before = np.maximum(top, highest), top
        total = total * np.exp(before - top) + scores.sum(axis=1) * np.exp(highest - top)
    return Matches(rows, best, -np.log(np.maximum(total - 1, 1e-7)))


def nearest(rows: Integers, points: Matrix, others: Matrix, used: Matrix | None = None) -> Matches:
    """By half the squared distance, over the coordinates that each point has `used`."""
    if used is None:
        queries, vectors = _as_inner_products(points, others)
    else:
        queries, vectors = np.hstack([points * used, used]), np.hstack([others, others**2 / -2])
    return best_matches(rows, queries, len(others), vectors.__getitem__)


def nearest_once(rows: Integers, points: Matrix, weights: Matrix, others: Matrix) -> Matches:
    """As `nearest`, but Sinkhorn's steps turn points away from a person whom too many claim."""
    queries, vectors = _as_inner_products(points, others)
    penalty = np.zeros(len(others), np.float32)
    for _ in range(min(_BALANCING_STEPS, _BALANCING_PAIRS // (len(points) * len(others)))):
        claims = np.full(len(others), 1e-9, np.float32)
        for span in spans(len(points), 1 + _BLOCK_PAIRS // len(others)):
            odds = queries[span] @ vectors.T
            _exponentiate(odds, odds.max(axis=1))
            claims += weights[span] / odds.sum(axis=1) @ odds
        step = np.maximum(np.log(claims), -penalty)
        penalty += step
        vectors[:, -1] -= step
    return best_matches(rows, queries, len(others), vectors.__getitem__)


def _as_inner_products(points: Matrix, others: Matrix) -> tuple[Matrix, Matrix]:
    """One more coordinate turns the nearest point into the largest inner product."""
    queries = np.column_stack([points, np.ones(len(points), np.float32)])
    return queries, np.column_stack([others, (others**2).sum(axis=1) / -2])


def _exponentiate(scores: Matrix, highest: Matrix) -> None:
    """In place, to odds against each row's highest. The floor avoids slow subnormal numbers."""
    scores -= highest[:, None]
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
