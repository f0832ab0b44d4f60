import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import Dendrogram, agglomerate
from bloomlink_linker.options import Method


def together(labels):
    return np.equal.outer(labels, labels)


def graph(*edges):
    left, right, score = zip(*edges, strict=True)
    return np.array(left, np.int32), np.array(right, np.int32), np.array(score)


@given(st.integers(2, 30), st.integers(0, 999), st.sampled_from(Method), st.floats(0, 1))
def test_a_full_graph_clusters_as_scipy_does(count, seed, method, threshold):
    left, right = np.triu_indices(count, 1)
    score = np.random.default_rng(seed).random(len(left))
    ours = agglomerate(count, left, right, score, method)
    theirs = hierarchy.linkage(1 - score, method.value)
    assert np.allclose(1 - ours.height, theirs[:, 2])
    expected = hierarchy.fcluster(theirs, 1 - threshold, "distance")
    assert (together(ours.cut(threshold)) == together(expected)).all()
    assert ours.pairs_added().sum() == len(left)


@given(st.integers(2, 40), st.integers(0, 999), st.sampled_from(Method))
def test_rows_that_share_an_exclusive_bit_never_share_a_cluster(count, seed, method):
    random = np.random.default_rng(seed)
    left, right = np.triu_indices(count, 1)
    kept = random.random(len(left)) < 0.2
    party = random.integers(0, 3, count)
    labels = agglomerate(
        count, left[kept], right[kept], random.random(kept.sum()), method, exclusive=1 << party
    ).cut(0)
    assert len(set(zip(labels, party, strict=True))) == count


def test_an_unknown_pair_counts_for_nothing_and_a_known_one_by_its_weight():
    chain = [(0, 1, 0.9), (1, 2, 0.8)]
    assert agglomerate(3, *graph(*chain), Method.AVERAGE).height.tolist() == [0.9, 0.8]
    weighed = agglomerate(
        3, *graph(*chain, (0, 2, 0.0)), Method.AVERAGE, weight=np.array([1, 1, 3.0])
    )
    assert weighed.height.tolist() == [0.9, 0.2]


def test_a_stored_dendrogram_cuts_the_same_and_a_damaged_one_is_refused(tmp_path):
    path = tmp_path / "dendrogram.npz"
    agglomerate(4, *graph((0, 1, 0.9), (1, 3, 0.4)), Method.SINGLE).save(path)
    assert Dendrogram.load(path).cut(0.5).tolist() == [0, 0, 1, 2]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(BloomlinkError, match="not a whole dendrogram"):
        Dendrogram.load(path)
