"""From a person's similarities to the landmarks, predict the bits of that person's filters.

A bit of a filter is a random function of the plaintext, and its covariance is the correlation
that the reference tells. So this is Gaussian process regression, and the score that it gives is the
inner product of two similarity profiles, whitened so that like landmarks do not count twice.
"""

from dataclasses import dataclass

import numpy as np

from bloomlink.attacks.hamming import Matrix, all_signs, by_distance, presence, signs
from bloomlink.attacks.nearest_neighbours import best_matches
from bloomlink.attacks.reference import Undiffused
from bloomlink.attacks.view import Landmarks, Matches, View
from bloomlink_common.arrays import Integers, Words

MOST_LANDMARKS = 3_000
_NOISE = 0.3
"""The variance that stands for errors in the landmarks' records."""
_TRUST = 0.7
"""Predictions shrink by this, because the target's record may have errors too."""
_CEILING = 0.85


@dataclass(frozen=True)
class _Predictor:
    reference: Undiffused
    landmarks: Words
    weights: Matrix
    mean: Matrix

    def log_odds(self, people: slice) -> tuple[Matrix, Matrix]:
        """The log likelihood of a record is its signs times the first, plus the second."""
        own = self.reference.words[people]
        bits = by_distance(own, self.landmarks, self.reference.correlation) @ self.weights
        bits *= _TRUST * own.any(axis=1, keepdims=True).astype(np.float32)
        bits += self.mean
        np.clip(bits, -_CEILING, _CEILING, out=bits)
        return np.arctanh(bits), np.log1p(-bits * bits).sum(axis=1) / 2


def _predictor(view: View, number: int, landmarks: Landmarks) -> _Predictor:
    segment, reference = view.filters[number], view.reference.filters[number]
    real, own = view.words[landmarks.rows, segment.words], reference.words[landmarks.references]
    usable = np.flatnonzero(real.any(axis=1) & own.any(axis=1))[:MOST_LANDMARKS]
    own, bits = own[usable], signs(real[usable], segment.bits)
    covariance = by_distance(own, own, reference.correlation).astype(np.float64)
    weights = np.linalg.solve(covariance + _NOISE * np.eye(len(own)), bits).astype(np.float32)
    mean = bits.sum(axis=0) * np.float32((1 - _TRUST) / max(len(own), 1))
    return _Predictor(reference, own, weights, mean)


def match_by_profile(view: View, landmarks: Landmarks, rows: Integers) -> Matches:
    predictors = [_predictor(view, number, landmarks) for number in range(len(view.filters))]
    words = view.words[rows]
    queries = np.hstack([all_signs(words, view.filters), presence(words, view.filters)])

    def vectors(people: slice) -> Matrix:
        slopes, offsets = zip(*(each.log_odds(people) for each in predictors), strict=True)
        return np.column_stack([*slopes, *offsets])

    return best_matches(rows, queries, view.people, vectors)
