"""Aligning two dense similarity graphs, with no known records.

The leading eigenvectors of the records' graph and of the register's span the same space, up to a
rotation. Independent component analysis finds in each the groups of nodes that share a token.
Matching the two small graphs of those groups gives a rough rotation, and nearest neighbours and
Procrustes, in turn, make it exact.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bloomlink.attacks.hamming import Matrix, all_signs
from bloomlink.attacks.nearest_neighbours import nearest
from bloomlink.attacks.view import Matches, View
from bloomlink_common.arrays import Words
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.segments import Segment
from bloomlink_common.study.vocabulary import Scheme

_ATTEMPTS = (192, 128, 256)
"""The dimensions of each."""
_ROWS_A_DIMENSION = 16
"""With fewer, a wrong rotation can fit the rows well enough to look right."""
_ALIGNED = 5.0
_SAMPLE = 15_000
_MOST_BITS = 4_096
_REFINEMENTS = 25
_ROWS_A_REFINEMENT = 1_500
_TEMPER = 0.1
"""Coordinates are far from independent, so distances overstate the odds."""


def match_by_spectrum(view: View) -> Matches:
    """A rough rotation can be too rough to refine, so it starts afresh until most rows are sure."""
    random = np.random.default_rng(0)
    bits = sum(segment.bits for segment in view.filters)
    most = min(bits // 2, len(view.words) // _ROWS_A_DIMENSION, view.people // _ROWS_A_DIMENSION)
    attempts = []
    for dimensions in _ATTEMPTS if most >= 2 else ():
        attempts.append(_attempt(view, min(dimensions, most), random))
        if np.median(attempts[-1].margin) > _ALIGNED:
            break
    return max(attempts, key=lambda found: np.median(found.margin), default=Matches.none())


def _attempt(view: View, dimensions: int, random: Generator) -> Matches:
    reference, segments = view.reference.words, view.filters
    if view.study.scheme in (Scheme.CLK, Scheme.RLB):  # a longer filter has less hashing noise
        smooth = view.reference.filters[0]
        reference, segments = smooth.words, [replace(segments[0], bits=len(smooth.correlation) - 1)]
    real = _embedding(view.words, view.filters, dimensions, random)
    predicted = _embedding(reference[: view.people], segments, dimensions, random)
    rotation = _rough_rotation(_groups(real, random), _groups(predicted, random))
    # Until the last step, a neighbour need only be alike, so part of the register will do.
    part = predicted[random.permutation(len(predicted))[: 2 * _SAMPLE]]
    for _ in range(_REFINEMENTS):
        rows = random.permutation(len(real))[:_ROWS_A_REFINEMENT]
        neighbours = part[nearest(rows, real[rows] @ rotation, part).people]
        rotation = _orthogonal(real[rows].T @ neighbours)
    noise = np.median(((real[rows] @ rotation - neighbours) ** 2).mean(axis=1)) + 1e-6
    scale = np.float32(np.sqrt(_TEMPER / noise))
    return nearest(view.targets, real[view.targets] @ rotation * scale, predicted * scale)


def _embedding(words: Words, segments: list[Segment], dimensions: int, random: Generator) -> Matrix:
    """The graph's leading eigenvectors, which are the principal components of the bits."""
    bits = sum(segment.bits for segment in segments)
    kept = random.permutation(bits)[:_MOST_BITS] if bits > _MOST_BITS else slice(None)
    sample = all_signs(words[random.permutation(len(words))[:_SAMPLE]], segments)[:, kept]
    mean = sample.mean(axis=0)
    sample -= mean
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, axes = np.maximum(variances[-dimensions:], 1e-6), axes[:, -dimensions:]
    # One field of few values, such as sex, must not outweigh all the others.
    flattened = np.minimum(variances, np.quantile(variances, 0.98))
    axes = axes * np.sqrt(flattened / variances / flattened.sum())
    blocks = spans(len(words), _SAMPLE)
    return np.vstack([(all_signs(words[span], segments)[:, kept] - mean) @ axes for span in blocks])


def _orthogonal(matrix: Matrix) -> Matrix:
    left, _, right = np.linalg.svd(matrix)
    nearest_rotation: Matrix = (left @ right).astype(np.float32)
    return nearest_rotation


@dataclass(frozen=True)
class _Groups:
    directions: Matrix
    edges: Matrix
    """The cosine of each two directions."""
    traits: Matrix
    """Each group's size, strength and strongest edges, in units of their usual noise."""


def _groups(points: Matrix, random: Generator) -> _Groups:
    """FastICA towards skewed components, since few records have any one token."""
    points = points[random.permutation(len(points))[:_SAMPLE]]
    white = points / (points.std(axis=0) + 1e-9)
    unmixing = _orthogonal(random.normal(size=(white.shape[1],) * 2).astype(np.float32))
    for _ in range(40):
        sources = white @ unmixing
        slope = (2 * sources * ((sources > 0) & (sources < 3))).mean(axis=0)
        unmixing = _orthogonal(
            white.T @ np.clip(sources, 0, 3) ** 2 / len(white) - unmixing * slope
        )
    sources = white @ unmixing
    sources *= np.sign((sources * sources * sources).mean(axis=0))
    members = (sources > np.maximum(1.2, 0.45 * np.quantile(sources, 0.997, axis=0))).astype(
        np.float32
    )
    sizes = members.sum(axis=0) + 1e-3
    centres = members.T @ points / sizes[:, None]
    strength = np.linalg.norm(centres, axis=1) + 1e-9
    directions = centres / strength[:, None]
    edges = directions @ directions.T
    np.fill_diagonal(edges, 0)
    traits = [
        np.log(sizes / len(points)) / 0.3,
        np.log(strength) / 0.1,
        np.sort(edges)[:, -8:] / 0.15,
    ]
    return _Groups(directions, edges, np.column_stack(traits))


def _rough_rotation(real: _Groups, predicted: _Groups) -> Matrix:
    """Graduated assignment: a soft matching of groups that hardens as their edges agree."""
    gaps = (real.traits[:, None] - predicted.traits[None]) ** 2 / 2
    alike = -np.minimum(gaps[..., :2].sum(axis=2), 6) - np.minimum(gaps[..., 2:].sum(axis=2), 4)
    matching = np.full(alike.shape, 1 / len(alike))
    for hardness in range(10, 70):
        spread = (real.edges**2 @ matching.sum(axis=1))[
            :, None
        ] + predicted.edges**2 @ matching.sum(axis=0)
        score = alike + hardness * (real.edges @ matching @ predicted.edges - spread / 2)
        odds = np.exp(score - score.max(axis=1, keepdims=True)) + 1e-30
        for _ in range(30):
            odds /= odds.sum(axis=1, keepdims=True)
            odds /= odds.sum(axis=0)
        matching = (matching + odds) / 2
    return _orthogonal(real.directions.T @ matching.astype(np.float32) @ predicted.directions)
