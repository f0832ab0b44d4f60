"""The token attack: regress tokens on bits, with the known records as training data."""

import numpy as np
import polars as pl

from bloomlink.attacks.gaussian_process import MOST_LANDMARKS
from bloomlink.attacks.hamming import Matrix, all_signs
from bloomlink.attacks.nearest_neighbours import best_matches
from bloomlink.attacks.view import Guesses, Landmarks, Matches, View
from bloomlink_common.arrays import Floats, Integers
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import tokenise

_ROUNDS = 4
_SURE = 6.0
_RIDGE = 0.1
_LEAST_EXAMPLES = 3
_STRONGEST = 4.0
"""The most log odds that one token may give, since the record may have an error there."""


def token_learning(view: View) -> Guesses:
    found, landmarks = Matches.none(), view.known
    for _ in range(_ROUNDS if view.filters and len(landmarks) >= _LEAST_EXAMPLES else 0):
        matches = _match_by_tokens(view, landmarks[:MOST_LANDMARKS], view.open_targets(landmarks))
        found = found.updated(matches)
        sure = matches.surest(_SURE, 2 * len(landmarks))
        if len(sure) < len(landmarks) / 10 or len(landmarks) >= MOST_LANDMARKS:
            break
        landmarks += sure
    return Guesses(Matches.none(), found)


def _tokens(view: View, name: str, values: pl.Series) -> tuple[Integers, Integers]:
    """The row and the token of each token that the values have."""
    pieces = tokenise(Text.of(values), view.study.kinds[name])
    return np.repeat(np.arange(len(values)), np.diff(pieces.starts)), pieces.tokens[pieces.held]


def _vocabulary(view: View, name: str, landmarks: Landmarks) -> Integers:
    _, held = _tokens(view, name, view.reference.field_values[name].gather(landmarks.references))
    tokens, counts = np.unique(held, return_counts=True)
    return tokens[(counts >= _LEAST_EXAMPLES) & (counts < len(landmarks))]


def _indicators(view: View, name: str, values: pl.Series, vocabulary: Integers) -> Matrix:
    rows, tokens = _tokens(view, name, values)
    listed = np.isin(tokens, vocabulary)
    held = np.zeros((len(values), len(vocabulary)), np.float32)
    held[rows[listed], np.searchsorted(vocabulary, tokens[listed])] = 1
    return held


def _penalised_inverse(examples: Matrix, penalty: float) -> Floats:
    """The inverse of XXᵀ + penalty × I, by Woodbury's identity where X has few columns."""
    rows, bits = examples.shape
    if 2 * bits > rows:
        gram = (examples @ examples.T).astype(np.float64)
        return np.linalg.inv(gram + penalty * np.eye(rows)).astype(np.float64, copy=False)
    wide = examples.astype(np.float64)
    hat = wide @ np.linalg.solve(wide.T @ wide + penalty * np.eye(bits), wide.T)
    return (np.eye(rows) - hat) / penalty


def _log_odds(examples: Matrix, held: Matrix, queries: Matrix) -> Matrix:
    """For each query and token, the log likelihood ratio of its having the token.

    Ridge regression predicts each token; its leave-one-out errors say how far to believe it.
    """
    centre, share = examples.mean(axis=0), held.mean(axis=0)
    examples, queries = examples - centre, queries - centre
    inverse = _penalised_inverse(examples, _RIDGE * examples.shape[1])
    inverse -= inverse.mean()  # the intercept's direction is fitted without a penalty
    dual = inverse @ (held - share)
    unseen = held - dual / np.diag(inverse)[:, None]
    present = (unseen * held).sum(axis=0) / held.sum(axis=0)
    absent = (unseen * (1 - held)).sum(axis=0) / (1 - held).sum(axis=0)
    variance = (unseen - np.where(held, present, absent)).var(axis=0) + 1e-4
    predicted = queries @ (examples.T @ dual.astype(np.float32)) + share
    odds = np.maximum(present - absent, 0) / variance * (predicted - (present + absent) / 2)
    bounded: Matrix = (_STRONGEST * np.tanh(odds / _STRONGEST)).astype(np.float32)
    return bounded


def _match_by_tokens(view: View, landmarks: Landmarks, rows: Integers) -> Matches:
    values, odds, vocabularies = view.reference.field_values, [], {}
    for name in sorted({name for segment in view.filters for name in segment.features}):
        segments = [segment for segment in view.filters if name in segment.features]
        examples, queries = (all_signs(view.words[own], segments) for own in (landmarks.rows, rows))
        vocabularies[name] = _vocabulary(view, name, landmarks)
        held = _indicators(
            view, name, values[name].gather(landmarks.references), vocabularies[name]
        )
        odds.append(_log_odds(examples, held, queries) * queries.any(axis=1, keepdims=True))

    def vectors(people: slice) -> Matrix:
        return np.hstack(
            [
                _indicators(view, name, values[name][people], own)
                for name, own in vocabularies.items()
            ]
        )

    return best_matches(rows, np.hstack(odds), view.people, vectors)
