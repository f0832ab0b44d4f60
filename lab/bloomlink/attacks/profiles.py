"""The attack by similarity profiles to known records, with sure guesses as new known records."""

import numpy as np

from bloomlink.attacks.gaussian_process import MOST_LANDMARKS, match_by_profile
from bloomlink.attacks.hamming import by_distance
from bloomlink.attacks.propagation import propagate
from bloomlink.attacks.view import Guesses, Landmarks, Matches, View
from bloomlink_common.arrays import Integers
from bloomlink_common.runtime.kernels import spans

_ROUNDS = 8
_SURE = 2.0
_LEAST_GROWTH = 0.05
_MOST_NEAR = 3_000
_BLOCK_ROWS = 4_096


def similarity_profiles(view: View) -> Guesses:
    return bootstrap(view, view.known)


def bootstrap(view: View, landmarks: Landmarks) -> Guesses:
    """Walk along equal keys and match profiles of filters, in turn, while landmarks grow."""
    walked, scanned, sampled = Matches.none(), Matches.none(), Matches.none()
    old, diffused = 0, not view.plain
    for _ in range(_ROUNDS if len(landmarks) else 0):
        if diffused:
            landmarks, reached = propagate(view, landmarks, old)
            walked, old = walked.updated(reached), len(landmarks)
        if not view.filters:
            break
        near = _near(view, landmarks) if diffused and view.sampled else view.targets[:0]
        matches = match_by_profile(view, landmarks, np.union1d(near, view.open_targets(landmarks)))
        is_near = np.isin(matches.rows, near)
        scanned, sampled = scanned.updated(matches[is_near]), sampled.updated(matches[~is_near])
        sure = matches.surest(_SURE, 2 * len(landmarks))
        if len(sure) < _LEAST_GROWTH * len(landmarks) or len(landmarks) >= MOST_LANDMARKS:
            break
        landmarks += sure
    return Guesses(walked + scanned, sampled)


def _near(view: View, landmarks: Landmarks) -> Integers:
    """Of all the other rows, those whose diffused filters stand out most against a landmark's."""
    strength = np.zeros(len(view.words), np.float32)
    for segment in view.filters:
        words = view.words[:, segment.words]
        marks = words[landmarks.rows[:MOST_LANDMARKS]]
        marks = marks[marks.any(axis=1)]
        deviations = np.linspace(1, -1, segment.bits + 1, dtype=np.float32) * segment.bits**0.5
        excess = np.maximum(deviations - 3, 0) ** 2
        for span in spans(len(words), _BLOCK_ROWS):
            strength[span] += by_distance(words[span], marks, excess).sum(axis=1)
    strength[landmarks.rows] = 0
    return np.argsort(-strength)[: min(_MOST_NEAR, np.count_nonzero(strength))]
