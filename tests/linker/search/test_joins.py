import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_linker.search import Join, Plan, joining
from tests.linker.search import reference
from tests.linker.search.reference import listed, search

columns = st.lists(st.integers(0, 3), min_size=1, max_size=3, unique=True).map(tuple)


@given(st.integers(0, 1000), st.integers(0, 150), st.integers(2, 40), st.lists(columns, max_size=5))
def test_joins_find_what_the_reference_finds(seed, rows, values, joins):
    words = np.random.default_rng(seed).integers(0, values, (rows, 4), np.uint64)
    words <<= np.uint64(seed % 59)
    found = search(words, plan=Plan(joins=tuple(map(Join, joins))), threads=2)
    assert listed(found) == sorted(set().union(*(reference.join(words, on) for on in joins)))


def test_joins_give_the_same_in_several_passes(monkeypatch):
    words = np.random.default_rng(0).integers(0, 500, (300, 9), np.uint64)
    plan = Plan(joins=tuple(Join((column,)) for column in range(9)))
    at_once = listed(search(words, plan=plan))
    monkeypatch.setattr(joining, "_WORDS_AT_ONCE", 1)
    assert listed(search(words, plan=plan)) == at_once != []


def test_a_key_that_too_many_rows_share_is_skipped_and_counted():
    keys = np.repeat(np.uint64([0, 7, 8, 9]), [500, 201, 200, 5000])
    found = search(keys[:, None], plan=Plan(joins=(Join((0,)),)))
    assert (len(found.left), found.skipped_blocks) == (200 * 199 // 2, 2)
    assert set(keys[found.left]) == set(keys[found.right]) == {8}


def test_a_file_of_nothing_but_large_blocks_gives_few_pairs_a_row_and_keeps_blocks_connected():
    keys = np.repeat(np.arange(1, 301, dtype=np.uint64), 200)
    found = search(keys[:, None], plan=Plan(joins=(Join((0,)),)))
    assert len(found.left) <= 24 * len(keys)
    assert np.array_equal(keys[found.left], keys[found.right])
    assert (found.right == found.left + 1).sum() == 300 * 199
