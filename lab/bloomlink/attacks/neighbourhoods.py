"""Matching nodes of the sparse graph of equal segments by what surrounds them."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from bloomlink.attacks.comparison_vectors import ComparisonVectors, expected, observed
from bloomlink.attacks.equivalence_classes import Classes
from bloomlink.attacks.hamming import Matrix
from bloomlink.attacks.nearest_neighbours import nearest_once
from bloomlink.attacks.view import Matches, View
from bloomlink_common.arrays import Integers

_MOST_PAIRS = 3_000_000
_MOST_NODES = 40_000
_HOPS = 2
_COUNT_WEIGHT = 1.25
_ABSENCE_WEIGHT = 0.4
_EDGE_NOISE = 0.22
"""How far the correlation on an edge strays from the expected one, as a rule."""


def match_by_neighbourhood(view: View) -> Matches:
    """Rows that share no segment with another person have nothing to be known by."""
    largest = min(_largest_class(side) for side in (view.classes, view.reference_classes))
    rows, real = _node_features(view, view.classes, view.counts.seen, observed, largest)
    people, predicted = _node_features(
        view, view.reference_classes, view.counts.expected, expected, largest
    )
    if not len(rows) or not len(people):
        return Matches.none()
    # The least ordinary nodes are the likeliest to be told apart.
    chosen = np.argsort(-((real - real.mean(axis=0)) ** 2).sum(axis=1))[:_MOST_NODES]
    clusters = view.clusters[rows[chosen]]
    weights = (1 / np.bincount(clusters)[clusters]).astype(np.float32)
    found = nearest_once(rows[chosen], real[chosen], weights, predicted)
    return Matches(found.rows, people[found.people], found.margin)


def _largest_class(classes: Classes) -> int:
    """The size up to which all classes together have few enough pairs."""
    counts = np.bincount(classes.sizes)
    sizes = np.arange(len(counts))
    over = np.flatnonzero(np.cumsum(counts * sizes * (sizes - 1)) > _MOST_PAIRS)
    return int(over[0] - 1) if len(over) else _MOST_PAIRS


def _edges(classes: Classes, largest: int) -> pl.DataFrame:
    """Both directions of each pair of different people, which weighs less in a larger class."""
    shared = np.flatnonzero((classes.people > 1) & (classes.sizes <= largest))
    place, left = classes.expand(shared)
    again, right = classes.expand(shared[place])
    own = shared[place[again]]
    pairs = pl.DataFrame(
        {"left": left[again], "right": right, "weight": 1 / (classes.sizes[own] - 1)}
    )
    strangers = classes.person[left[again]] != classes.person[right]
    return pairs.filter(strangers).group_by("left", "right").max().sort("left", "right")


def _node_features(
    view: View,
    classes: Classes,
    counts: Matrix,
    compare: Callable[[View, Integers, Integers], ComparisonVectors],
    largest: int,
) -> tuple[Integers, Matrix]:
    """The nodes with an edge, each by its counts and edges, and by its neighbours' in turn."""
    left, right, weight = (column.to_numpy() for column in _edges(classes, largest))
    nodes, node = np.unique(left, return_inverse=True)
    if not len(nodes):
        return nodes, np.zeros((0, 0), np.float32)
    share = (weight / np.bincount(node, weight)[node]).astype(np.float32)
    averaging = csr_array((share, (node, np.arange(len(node)))), (len(nodes), len(node)))
    stepping = csr_array((share, (node, np.searchsorted(nodes, right))), (len(nodes),) * 2)
    edges = compare(view, left, right)
    # No key opens a field that is part of every equal key, and so is equal itself.
    measured = np.hstack([np.nan_to_num(edges.fields, nan=1), np.nan_to_num(edges.filters)])
    own = [_COUNT_WEIGHT * counts[nodes], _ABSENCE_WEIGHT * (classes.of[nodes] < 0)]
    layers = [np.hstack([*own, averaging @ measured / _EDGE_NOISE], dtype=np.float32)]
    for _ in range(_HOPS):
        layers.append(stepping @ layers[-1])
    return nodes, np.hstack(layers)
