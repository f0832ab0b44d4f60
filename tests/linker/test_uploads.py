import shutil

import numpy as np
import pytest

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import UPLOAD
from bloomlink_linker.records.uploads import load_uploads
from tests.linkers import clk_study, encoding


@pytest.mark.parametrize("mapped", [False, True])
def test_parties_fill_one_matrix_in_order(tmp_path, monkeypatch, mapped):
    if mapped:
        monkeypatch.setattr(limits, "MAX_RESIDENT_BYTES", 100)
    b, a = encoding(tmp_path / "b.enc", 1, rows=9_000), encoding(tmp_path / "a.enc", 0, rows=3)
    records, handles = load_uploads({"b": b.path, "a": a.path}, clk_study(), tmp_path / "spill", 2)
    assert np.array_equal(records.words, np.vstack([b.words, a.words]))
    assert np.array_equal(handles, np.vstack([b.handles, a.handles]))
    assert [records.parties[index].name for index in records.party] == ["b"] * 9_000 + ["a"] * 3
    assert isinstance(records.words.base, np.memmap) == mapped
    assert not list(tmp_path.glob("spill/*"))


def test_one_file_for_two_parties_is_refused(tmp_path):
    a = encoding(tmp_path / "a.enc", 0).path
    shutil.copy(a, tmp_path / "b.enc")
    with pytest.raises(BloomlinkError, match=r"b\.enc is the same encoded file as .*a\.enc"):
        load_uploads({"a": a, "b": tmp_path / "b.enc"}, clk_study())


def test_a_header_that_claims_too_many_rows_takes_no_memory(tmp_path):
    made = encoding(tmp_path / "a.enc", 0)
    frames = made.frames()
    frames[0].header.rows = limits.MAX_ROWS
    with made.path.open("wb") as file:
        UPLOAD.write(file, frames)
    with pytest.raises(BloomlinkError, match="truncated"):
        load_uploads({"a": made.path}, clk_study())
