"""Rule 3: rows are shuffled over the whole file, and no ID or value leaves the owner."""

import random
import tempfile
from collections import Counter

import numpy as np
import polars as pl
import pytest

from bloomlink_common.study.vocabulary import Scheme
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from bloomlink_owner.uploads import shuffle
from bloomlink_owner.uploads.row_map import read_row_map
from tests.commands import succeed
from tests.owner.encoding.examples import SECRET, invent, study_of, write_csv


@pytest.fixture
def spilling(monkeypatch):
    """Makes a small file take the path of a huge one."""
    monkeypatch.setattr(shuffle, "_RESIDENT_BYTES", 0)
    monkeypatch.setattr(shuffle, "_PILE_BYTES", 1 << 14)


def shuffled(batches, width, folder):
    with shuffle.shuffler(sum(map(len, batches)), width, folder) as records:
        for batch in batches:
            records.add(np.repeat(np.array(batch, np.uint64), width).reshape(-1, width))
        rows, words = map(np.concatenate, zip(*records.shuffled(), strict=True))
    assert np.array_equal(words[:, -1], rows)
    return rows


@pytest.mark.parametrize("width", [1, 1024])
def test_every_order_is_equally_likely_across_batches(tmp_path, spilling, width):
    orders = Counter(tuple(shuffled([[0, 1], [2, 3]], width, tmp_path)) for _ in range(2400))
    chi_square = sum((count - 100) ** 2 / 100 for count in orders.values())
    assert len(orders) == 24
    assert chi_square < 90  # exceeded by chance less than once in a billion runs


def test_a_spilled_file_is_shuffled_from_end_to_end(tmp_path, spilling):
    rows = shuffled(np.arange(40_000).reshape(20, -1), 4, tmp_path)
    assert sorted(rows) == list(range(40_000))
    assert abs(np.corrcoef(rows, np.arange(40_000))[0, 1]) < 0.035
    assert np.mean(rows[1:] > rows[:-1]) == pytest.approx(0.5, abs=0.01)


def test_no_seed_repeats_an_order_or_a_handle(tmp_path):
    maps = []
    for name in "ab":
        random.seed(0)
        np.random.seed(0)
        table = open_table(pl.DataFrame(invent(100)))
        maps.append(
            read_row_map(encode_file(table, study_of("clk"), SECRET, tmp_path / name).row_map)
        )
    assert (maps[0].ids == maps[1].ids).sum() < 15
    assert len(np.unique(np.concatenate([found.handles for found in maps]), axis=0)) == 200


def test_only_encoded_rows_are_spilled(tmp_path, spilling, monkeypatch):
    frame, study, spill = pl.DataFrame(invent(500)), study_of("diffused"), tmp_path / "spill"
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: spill.open("x+b"))
    encode_file(open_table(frame), study, SECRET, tmp_path / "a.enc")
    spilled = np.fromfile(spill, np.uint64).reshape(-1, study.width)
    assert sorted(spilled.tolist()) == sorted(encode_frame(frame, study, SECRET).words.tolist())


@pytest.mark.parametrize("scheme", Scheme)
def test_neither_the_study_nor_the_upload_holds_an_id_a_value_or_the_secret(tmp_path, scheme):
    rows = invent(300)
    write_csv(tmp_path / "a.csv", rows)
    for command in (
        f"init a.csv --scheme {scheme} --out study.toml",
        "secret new --out secret.key",
        "encode a.csv --study study.toml --secret secret.key --out a.enc",
    ):
        succeed("owner", *command.split(), cwd=tmp_path)
    sent = (tmp_path / "a.enc").read_bytes() + (tmp_path / "study.toml").read_bytes()
    cells = {cell for row in rows for name, cell in row.items() if name != "sex"}
    cells |= {cell.replace("-", "") for cell in cells}
    assert not [cell for cell in cells if cell.encode() in sent]
    assert (tmp_path / "secret.key").read_bytes() not in sent
