"""Which merge each row's link rests on."""

import numpy as np
import pytest

from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.clustering.link_quality import deciding_merges


def decided(parties, merges, made, cohort="r"):
    left, right = np.array(merges, np.int32).reshape(-1, 2).T
    tree = Dendrogram(len(parties), left, right, np.linspace(1, 0, len(left)))
    sources = np.array([1 << "rhd".index(party) for party in parties])
    return deciding_merges(tree, made, sources, np.array([p in cohort for p in parties])).tolist()


@pytest.mark.parametrize(
    ("parties", "merges", "made", "expected"),
    [
        ("rh", [], 0, [-1, -1]),
        ("rr", [(0, 1)], 1, [-1, -1]),
        ("rhd", [(0, 1), (2, 1)], 2, [0, 0, 1]),  # a weak third row does not spoil a sure pair
        ("rhd", [(1, 2), (0, 1)], 2, [1, 1, 1]),  # a sure pair rests on its link to the cohort
        ("rhh", [(1, 2), (0, 1)], 2, [1, 1, 1]),
        ("rhr", [(0, 1), (2, 0)], 1, [0, 0, 1]),  # the near miss is the unlinked row's alone
        ("rhd", [(0, 1), (0, 2)], 0, [0, 0, 1]),
    ],
)
def test_a_link_rests_on_the_last_merge_that_brought_the_row_to_the_cohort(
    parties, merges, made, expected
):
    assert decided(parties, merges, made) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_row_rests_on_a_merge_that_was_made_exactly_if_its_cluster_has_two_parties(seed):
    random = np.random.default_rng(seed)
    parties = random.choice([*"rhd"], 30)
    merges = random.permutation([(row, random.integers(row)) for row in range(1, 30)])[:24]
    made = int(random.integers(25))
    labels = Dendrogram(30, *merges[:made].T, np.ones(made)).cut(1)
    mixed = [len({*parties[labels == label]}) > 1 for label in labels]
    assert [0 <= merge < made for merge in decided(parties, merges, made)] == mixed
