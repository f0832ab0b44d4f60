import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_linker.options import Search
from bloomlink_linker.search import Plan, Scan
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from tests.linker.search import reference
from tests.linker.search.reference import listed, noisy_copies, search

floors = st.sampled_from([0.0, 0.3, 0.5, 2 / 3, 0.75, 0.8, 0.95, 1.0])


@st.composite
def filters(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    words, _ = noisy_copies(
        rng,
        people=draw(st.integers(1, 60)),
        copies=draw(st.integers(1, 6)),
        width=draw(st.sampled_from([1, 2, 3, 8, 16, 17, 70])),
        flips=draw(st.sampled_from([0, 0.02, 0.3])),
        density=draw(st.sampled_from([0.02, 0.5, 0.98])),
    )
    words[rng.random(len(words)) < 0.1] = 0
    return words


@given(filters(), floors)
def test_the_scan_finds_what_the_reference_finds(words, floor):
    assert listed(search(words, floor, search=Search.EXACT)) == reference.scan(words, floor)


@given(filters(), floors, st.integers(1, 9))
def test_queries_get_their_best_targets_in_order(words, floor, keep):
    copy, dice = Filters.of(words), reference.dice_matrix(words)
    queries = copy.present[::3].copy()
    found = scan_queries(copy, queries, copy.present, floor, keep)
    expected = [
        (query, target)
        for query in queries
        for target in reference.best(
            dice[query], np.delete(np.arange(len(words)), query), floor, keep
        )
    ]
    assert list(zip(found.query, found.target, strict=True)) == expected
    assert np.array_equal(found.dice, dice[found.query, found.target])


@pytest.mark.parametrize(("rows", "floor"), [(1023, 0.8), (1024, 0.1), (1025, 0.6), (2600, 0.85)])
def test_the_scan_is_exact_across_its_blocks(rows, floor):
    words = noisy_copies(np.random.default_rng(rows), 900, 3, 4, 0.2)[0][:rows]
    assert listed(search(words, floor, threads=3)) == reference.scan(words, floor)


def test_a_pair_exactly_on_the_floor_is_found():
    words, _ = noisy_copies(np.random.default_rng(0), 30, 1, 256, 0)
    dice = reference.dice_matrix(words)
    for other in range(1, 30):
        assert (0, other) in listed(search(words, dice[0, other]))
        assert (0, other) not in listed(search(words, np.nextafter(dice[0, other], 1)))


@pytest.mark.parametrize("method", list(Search))
@pytest.mark.parametrize("rows", [0, 1, 5, 40_000])
def test_absent_rows_give_no_pairs(method, rows):
    assert listed(search(np.zeros((rows, 2), np.uint64), search=method)) == []


def test_scans_read_their_own_columns_of_a_mapped_file(tmp_path):
    rng = np.random.default_rng(1)
    first, second = (noisy_copies(rng, 100, 2, width, 0.1)[0] for width in (2, 3))
    np.save(tmp_path / "words.npy", np.hstack([first, second]))
    plan = Plan(scans=(Scan(slice(0, 2), 0.8), Scan(slice(2, 5), 0.9)))
    found = search(np.load(tmp_path / "words.npy", mmap_mode="r"), plan=plan)
    assert listed(found) == sorted({*reference.scan(first, 0.8), *reference.scan(second, 0.9)})
    assert (found.floors, found.recall, found.compared) == ((0.8, 0.9), 1, 200 * 199)


def test_a_chosen_floor_leaves_about_ten_pairs_a_row():
    words, _ = noisy_copies(np.random.default_rng(2), 1000, 2, 8, 0.1)
    found = search(words)
    assert 8 < len(found.left) / len(words) < 12
    assert listed(found) == reference.scan(words, found.floors[0])


def test_a_chosen_floor_is_never_under_a_half():
    words, _ = noisy_copies(np.random.default_rng(3), 300, 2, 8, 0.01, density=0.1)
    assert search(words).floors == (0.5,)


def test_a_chosen_floor_leaves_room_for_a_match_in_each_of_many_parties():
    words, person = noisy_copies(np.random.default_rng(4), 40, 32, 8, 0.1)
    found = search(words, party=np.arange(len(words)) % 32)
    assert (person[found.left] == person[found.right]).sum() == 40 * 32 * 31 // 2


def test_the_scan_and_the_forest_need_no_vector_instructions(tmp_path):
    script = """
import numpy as np
from tests.linker.search.reference import listed, noisy_copies, scan, search
for width, density in ((1, 0.5), (16, 0.5), (70, 0.5), (70, 0.99)):
    words, _ = noisy_copies(np.random.default_rng(width), 70, 3, width, 0.2, density)
    words[::9] = ~words[1::9]
    assert listed(search(words, 0.8)) == scan(words, 0.8) != []
    assert listed(search(words, 0.0)) == scan(words, 0.0)
words, _ = noisy_copies(np.random.default_rng(0), 16_000, 2, 4, 0.02)
assert len(search(words, 0.9).left) > 15_900
"""
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    root = Path(__file__).parents[3]
    subprocess.run([sys.executable, "-c", script], env=os.environ | generic, cwd=root, check=True)
