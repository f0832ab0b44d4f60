import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_linker.engines.spark.folder import Folder
from bloomlink_linker.engines.spark.partitions import split


@given(st.integers(0, 2**32), st.integers(100, 3_000))
def test_an_oversized_partition_is_split_and_no_row_is_lost(seed, most):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 4, (12, 64))
    counts[:, random.integers(64)] = 100  # a crowd that no level divides
    left = counts.copy()
    for part in split(counts, 0, range(64), most):
        cells = np.ix_(part.shards, part.paths)
        assert counts[cells].sum() <= most
        left[cells] -= counts[cells]
    assert not left.any()


def test_rows_that_fit_one_partition_are_not_split():
    [whole] = split(np.full((3, 8), 10), 0, range(8), 240)
    assert (whole.paths, whole.shards) == (range(8), range(3))


def test_values_reach_their_destination_in_order(tmp_path):
    folder, values = Folder(tmp_path), np.arange(1_000)
    destination = values * 7 % 300 // 2 * 2
    folder.send("sent", values, destination, 300)
    for place in (0, 1, 298, 299):
        assert np.array_equal(folder.receive("sent", np.int64, place), values[destination == place])
    assert len(folder.receive("sent", np.int64, 0, 300)) == len(values)
