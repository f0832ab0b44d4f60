"""The paper's pipeline against a slow, obvious version of it and against SciPy."""

from dataclasses import replace
from itertools import combinations

import jellyfish
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from bloomlink.integration.cleaned import Cleaned
from bloomlink.integration.earlier_run import Facts
from bloomlink.integration.pipeline import integrated
from bloomlink.integration.settings import Algorithm, Combination, Distance, Settings
from bloomlink.integration.sources import Sources
from bloomlink.papers.mi_data import simulated
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.cleaning.roots import roots

KINDS = {"given": Kind.GIVEN, "family": Kind.FAMILY, "postcode": Kind.POSTCODE}
NEVER = 1e6
ALL_PAIRS = [
    (Algorithm.BIA, False),
    (Algorithm.PCD, False),
    (Algorithm.IDS, False),
    (Algorithm.IDS, True),
]

names = st.one_of(
    st.none(),
    st.text("abk", min_size=1, max_size=7),
    st.sampled_from(["bill", "william", "wiliam", "smith", "smyth", "christina", "christopher"]),
)
postcodes = st.none() | st.text("12", min_size=2, max_size=4)
tables = st.lists(st.tuples(names, names, postcodes), min_size=2, max_size=25).map(
    lambda rows: rows + rows[:2]
)


@st.composite
def choices(draw):
    proportional = draw(st.booleans())
    return Settings(
        draw(st.sampled_from(Combination)),
        weights={"given": draw(st.sampled_from([1, 0.1, 2.5]))},
        min_shared=draw(st.integers(1, 2)),
        proportional=proportional,
        threshold=draw(st.sampled_from([0, 0.1, 0.25, 0.5] if proportional else [0, 0.3, 1, 2, 4])),
        threads=draw(st.integers(1, 2)),
    )


def sources_of(rows):
    cleaned = pl.DataFrame(rows, dict.fromkeys(KINDS, pl.String), orient="row")
    return Sources(
        {"a": pl.int_range(len(rows), eager=True).cast(pl.String)}, Cleaned.of(cleaned), KINDS
    )


def obvious_edits(column, a, b, distance):
    edit = jellyfish.levenshtein_distance
    if column == 2 or distance in (Distance.EDIT, Distance.REVERSAL):
        return edit(a, b)
    if distance is Distance.PHONETIC:
        return edit(jellyfish.metaphone(a) or a, jellyfish.metaphone(b) or b)
    formal = roots() if column == 0 else {}
    nickname = min(edit(x, y) for x in (a, formal.get(a, a)) for y in (b, formal.get(b, b)))
    return min(nickname, edit(a[:5], b[:5]))


def obvious_distance(a, b, settings):
    weights = [settings.weights["given"], 1, 0 if settings.distance.names_only else 1]
    shared = [column for column in range(3) if a[column] and b[column] and weights[column]]
    if len(shared) < settings.min_shared:
        return NEVER
    for_names = settings.distance.for_names
    costs = {c: weights[c] * obvious_edits(c, a[c], b[c], for_names) for c in shared}
    if for_names in (Distance.REVERSAL, Distance.NAME) and {0, 1} <= set(shared):
        crossed = sum(jellyfish.levenshtein_distance(a[c], b[1 - c]) for c in (0, 1))
        costs[0] = min(costs[0] + costs.pop(1), crossed * (weights[0] + 1) / 2)
    length = sum(weights[c] * max(len(a[c]), len(b[c])) for c in shared)
    return round(sum(costs.values()) / (length if settings.proportional else 1), 10)


def partition(labels):
    first = {}
    return [first.setdefault(label, row) for row, label in enumerate(labels)]


@given(tables, choices())
def test_every_algorithm_over_all_pairs_equals_scipys_single_linkage(rows, settings):
    tree = linkage([obvious_distance(a, b, settings) for a, b in combinations(rows, 2)], "single")
    expected = partition(fcluster(tree, settings.threshold, "distance"))
    for algorithm, fced in ALL_PAIRS:
        found = integrated(sources_of(rows), replace(settings, algorithm=algorithm, fced=fced))
        assert partition(found.labels) == expected, (algorithm, fced)
        if algorithm is Algorithm.BIA:
            assert -found.linkage.dendrogram.height == pytest.approx(tree[tree[:, 2] < NEVER, 2])


@given(tables, choices(), st.sampled_from([3, 4]), st.booleans())
def test_tpa_links_just_the_near_pairs_whose_family_names_share_a_block(rows, settings, mer, fced):
    def blocks(row):
        name = row[1] or ""
        return {name[start : start + mer] for start in range(max(len(name) - mer, 0) + 1)}

    linked = [
        bool(blocks(a) & blocks(b)) and obvious_distance(a, b, settings) <= settings.threshold
        for a, b in combinations(rows, 2)
    ]
    found = integrated(sources_of(rows), replace(settings, mer=mer, fced=fced))
    assert partition(found.labels) == partition(connected_components(squareform(linked))[1])


@given(tables, choices(), st.sampled_from(Algorithm), st.integers(1, 3))
def test_adding_rows_gives_the_clusters_of_one_run(rows, settings, algorithm, new):
    settings = replace(settings, algorithm=algorithm)
    earlier = integrated(sources_of(rows[:-new]), settings)
    added = integrated(sources_of(rows), Facts.of(earlier).settings, earlier)
    whole = integrated(sources_of(rows), settings)
    assert partition(added.labels) == partition(whole.labels)
    assert Facts.of(added).compared + Facts.of(earlier).compared == Facts.of(whole).compared


def test_the_algorithms_agree_across_many_tiles():
    data = simulated(1_500)
    settings = Settings(Combination.NDED, threshold=3)
    found = [
        integrated(data.sources, replace(settings, algorithm=algorithm, fced=fced)).labels
        for algorithm, fced in ALL_PAIRS
    ]
    assert all(np.array_equal(labels, found[0]) for labels in found)
    assert np.mean(np.equal(partition(found[0]), partition(data.entities))) > 0.98


@pytest.mark.parametrize(
    ("distance", "other", "edits"),
    [
        (Distance.EDIT, ("wiliam", "thompsen"), 2),
        (Distance.EDIT, ("thompson", "william"), 16),
        (Distance.REVERSAL, ("thompson", "wiliam"), 1),
        (Distance.NICKNAME, ("bill", "thompson"), 0),
        (Distance.TRUNCATION, ("willi", "thompkins"), 0),
        (Distance.PHONETIC, ("wiliem", "thompsun"), 0),
        (Distance.NAME, ("bill", "thomp"), 0),
    ],
)
def test_each_attribute_distance_forgives_its_own_error(distance, other, edits):
    sources = sources_of([("william", "thompson", None), (*other, None)])
    compare = {"given": distance, "family": distance}
    found = integrated(sources, Settings(compare=compare, algorithm=Algorithm.BIA, threshold=0))
    assert found.linkage.dendrogram.height.tolist() == [-edits]


def test_a_threshold_chosen_without_labels_separates_people():
    data = simulated(1_000)
    for proportional in (False, True):
        found = integrated(data.sources, Settings(Combination.RDED, proportional=proportional))
        assert np.mean(np.equal(partition(found.labels), partition(data.entities))) > 0.9
