"""Each measure against the slow and obvious way to count it."""

import itertools
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomlink.evaluation import (
    blocking,
    cluster_types,
    confusion,
    merge_curve,
    pair_curve,
    pairwise,
)
from bloomlink.evaluation.blocking import judge_candidates
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.linkage.outcome import Compared
from bloomlink_linker.records.pairs import Pairs

ROWS = 12
labellings = st.lists(st.integers(0, 5), min_size=ROWS, max_size=ROWS)
PAIRS = list(itertools.combinations(range(ROWS), 2))
scored_pairs = st.dictionaries(st.sampled_from(PAIRS), st.sampled_from([0.2, 0.5, 0.9]))


def together(labels):
    return {(a, b) for a, b in PAIRS if labels[a] == labels[b]}


def columns(scores):
    ends = np.array(list(scores), np.int32).reshape(-1, 2)
    return ends[:, 0], ends[:, 1], np.array(list(scores.values()), float)


@given(labellings, labellings)
def test_pairs_are_counted_as_one_by_one(labels, entities):
    linked, true = together(labels), together(entities)
    counts = confusion([f"c{label}" for label in labels], np.array(entities) * 1_000 - 7)
    expected = [linked & true, linked - true, true - linked, set(PAIRS) - linked - true]
    assert astuple(counts) == tuple(map(len, expected))


def test_precision_recall_and_f1_of_a_small_case():
    assert pairwise([0, 0, 0, 1], ["x", "x", "y", "z"]) == pytest.approx((1 / 3, 1, 0.5))
    assert pairwise([0, 1], ["x", "y"]) == (1, 1, 1)


def test_clusters_fall_into_the_four_types():
    clusters = ["aa", "b", "b", "ccd", "de", "e", "fg"]
    labels = [number for number, members in enumerate(clusters) for _ in members]
    types = cluster_types(labels, list("".join(clusters)))
    assert (types.exact, types.partial, types.padded, types.mixed) == (1, 3, 2, 1)
    assert (types.accuracy, types.completeness) == (1 / 7, 1 / 7)


@given(scored_pairs, labellings)
def test_each_point_of_a_merge_curve_is_the_score_of_that_cut(scores, entities):
    left, right, height = columns(scores)
    order = np.argsort(-height)
    tree = Dendrogram(ROWS, left[order], right[order], height[order])
    curve = merge_curve(left, right, height, entities)
    cuts = {cut: pairwise(tree.cut(cut), entities) for cut in (1, 0.9, 0.7, 0.5, 0.2)}
    for cut, expected in cuts.items():
        assert curve.at(cut)[1:] == pytest.approx(expected)
    assert curve.best.f1 == pytest.approx(max(score.f1 for score in cuts.values()))


@given(scored_pairs, labellings)
def test_the_area_under_roc_is_the_chance_that_a_true_pair_outscores_a_false_one(scores, entities):
    true = together(entities)
    duels = list(itertools.product(true, set(PAIRS) - true))
    wins = sum(np.sign(scores.get(a, 0) - scores.get(b, 0)) / 2 + 0.5 for a, b in duels)
    if duels:
        assert pair_curve(*columns(scores), entities).area == pytest.approx(wins / len(duels))


@given(scored_pairs, labellings, labellings)
def test_blocking_across_parties_leaves_out_pairs_within_one(scores, entities, parties):
    across = set(PAIRS) - together(parties)
    compared, true = across & scores.keys(), across & together(entities)
    found = blocking(*columns(dict.fromkeys(compared, 1))[:2], entities, parties)
    assert astuple(found) == (len(compared), len(compared & true), len(true), len(across))


@given(scored_pairs, labellings, labellings)
def test_a_compared_node_stands_for_all_its_rows(scores, entities, nodes):
    node = np.array(nodes, np.int32) - 1
    ends = {pair: tuple(sorted(node[list(pair)].tolist())) for pair in PAIRS}
    rows = {pair for pair, (a, b) in ends.items() if (a, b) in scores or a == b >= 0}
    found = judge_candidates(Compared(Pairs(*columns(scores)[:2]), node), entities)
    assert (found.compared, found.true_compared) == (len(rows), len(rows & together(entities)))
