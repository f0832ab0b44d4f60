import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_linker.records.permutation import rearranged


@given(st.integers(0, 2000), st.integers(1, 40), st.integers(1, 4), st.integers(0, 999))
def test_rows_move_as_indexing_would_move_them_and_come_back(rows, width, threads, seed):
    random = np.random.default_rng(seed)
    before = random.integers(2**63, size=(rows, width), dtype=np.uint64)
    words, source = before.copy(), random.permutation(rows).astype(np.int32)
    with rearranged(words, source, threads, back=True):
        assert (words == before[source]).all()
    assert (words == before).all()
