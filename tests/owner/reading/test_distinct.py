import numpy as np
import polars as pl
import pytest

from bloomlink_owner.cleaning import distinct


@pytest.fixture
def chunks(monkeypatch):
    monkeypatch.setattr(distinct, "_FEWEST_REMEMBERED", 2)
    monkeypatch.setattr(distinct, "_MOST_REMEMBERED", 63)
    random = np.random.default_rng(1)
    cells = pl.Series([None, "", *(f"a cell longer than a view {n}" for n in range(150))])
    return [cells.gather(random.integers(n, n + 30, random.integers(70))) for n in range(120)]


def test_a_cached_cleaner_gives_each_row_its_own_cell_and_sees_few(chunks):
    shown = []

    @distinct.cached_by_cell
    def marked(cells, mark):
        shown.extend(cells)
        return cells + mark

    for cells in chunks:
        for mark in "!?":
            assert marked(cells, mark).to_list() == (cells + mark).to_list()
    assert len(shown) < 2 * sum(cells.n_unique() for cells in chunks)


def test_cells_with_one_hash_stay_apart(chunks, monkeypatch):
    monkeypatch.setattr(
        pl.Series, "hash", lambda cells: cells.str.len_bytes().fill_null(0).cast(pl.UInt64)
    )
    upper = distinct.cached_by_cell(lambda cells: cells.str.to_uppercase())
    for cells in chunks:
        assert upper(cells).to_list() == cells.str.to_uppercase().to_list()
