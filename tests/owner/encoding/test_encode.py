"""`owner encode` and `owner export`, and the same steps on a frame."""

import base64
import errno
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bitarray import bitarray

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_common.study_file import parse_study
from bloomlink_owner import encoding
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from bloomlink_owner.uploads.row_map import read_row_map
from tests.commands import fail, succeed
from tests.owner.encoding.examples import SECRET, invent, owner_files, study_of

GUIDE = Path(__file__).parents[3] / "docs" / "encoding.md"


def uploaded(path):
    with open_encoded(path) as upload:
        batches = list(upload.batches())
    handles, words = zip(*((batch.handles, batch.words) for batch in batches), strict=True)
    return upload.header, np.concatenate(handles), np.concatenate(words)


def outputs(folder):
    return sorted({path.name for path in folder.iterdir()} - {"a.csv", "study.toml", "secret.key"})


@pytest.mark.parametrize("scheme", Scheme)
def test_the_map_leads_from_each_id_to_its_record_and_its_export(tmp_path, scheme):
    study, rows = study_of(scheme, bits=401), invent(50)
    succeed("owner", "encode", *owner_files(tmp_path, study, rows), "--out", tmp_path / "a.enc")
    succeed("owner", "export", tmp_path / "a.enc", "--out", tmp_path / "a.json")
    _, handles, words = uploaded(tmp_path / "a.enc")
    row_map = read_row_map(tmp_path / "a.ids")
    frame = encode_frame(pl.DataFrame(rows), study, SECRET)
    order = [frame.ids.index_of(name) for name in row_map.ids]
    assert sorted(order) == list(range(50))
    assert np.array_equal(handles, row_map.handles)
    assert np.array_equal(words, frame.words[order])
    for row, entry in zip(
        order, json.loads((tmp_path / "a.json").read_text())["clks"], strict=True
    ):
        segments = (frame.filter(row, number) for number in range(len(study.segments)))
        assert base64.b64decode(entry) == sum(segments, bitarray()).tobytes()


def test_encode_prints_the_mapping_and_counts_rows_with_nothing_to_encode(tmp_path):
    rows = [
        {"id": row["id"], "Apelido": row["family"], "DOB": row["birth_date"]} for row in invent(9)
    ]
    rows += [{"id": name, "Apelido": "N/A", "DOB": ""} for name in "xy"]
    files = *owner_files(tmp_path, study_of("clk"), rows), "--out", tmp_path / "a.enc"
    printed = succeed("owner", "encode", *files, "--map", "Apelido=family", "--no-duplicates")
    assert re.search("birth_date.*DOB", printed)
    assert "2 of 11" in printed
    header, _, words = uploaded(tmp_path / "a.enc")
    assert header.no_duplicates
    assert np.count_nonzero(words.any(axis=1)) == 9


def test_any_row_id_comes_back_unchanged(tmp_path):
    ids = ["007", " padded ", 'a,"b"', "two\nlines", "cr\rcr\r\n", "NA", "null", "=1+1", "王", "#"]
    frame = pl.DataFrame(invent(len(ids))).with_columns(id=pl.Series(ids))
    done = encoding.encode_file(open_table(frame), study_of("clk"), SECRET, tmp_path / "a[1].enc")
    assert sorted(read_row_map(done.row_map).ids) == sorted(ids)


def test_a_map_is_replaced_only_when_forced(tmp_path):
    files = *owner_files(tmp_path, study_of("clk"), invent(5)), "--out", tmp_path / "a.enc"
    succeed("owner", "encode", *files)
    before = [(tmp_path / name).read_bytes() for name in ("a.enc", "a.ids")]
    assert "--force" in fail("owner", "encode", *files)
    assert before == [(tmp_path / name).read_bytes() for name in ("a.enc", "a.ids")]
    succeed("owner", "encode", *files, "--force")
    assert before[1] != (tmp_path / "a.ids").read_bytes()


@pytest.mark.parametrize("name", ["a.csv", "secret.key", "a.ids"])
def test_no_input_is_ever_replaced(tmp_path, name):
    files = owner_files(tmp_path, study_of("clk"), invent(5))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert name in fail("owner", "encode", *files, "--out", tmp_path / name, "--force")
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_known_rows_keep_their_handles(tmp_path):
    def handles(rows, *options):
        files = owner_files(tmp_path, study_of("clk", standing=True), rows)
        succeed("owner", "encode", *files, "--out", tmp_path / "a.enc", *options)
        return dict(line.split(",") for line in (tmp_path / "a.ids").read_text().split()[1:])

    old = handles(invent(30)[:20])
    new = handles(invent(30)[10:], "--previous", tmp_path / "a.ids", "--force")
    assert sorted(dict(old.items() & new.items())) == [row["id"] for row in invent(30)[10:20]]
    assert len({*old.values(), *new.values()}) == 30


def test_a_file_that_gives_no_segment_is_refused(tmp_path):
    rows = [{"id": row["id"], "given": row["given"], "sex": row["sex"]} for row in invent(5)]
    files = owner_files(tmp_path, study_of("diffused"), rows)
    message = fail("owner", "encode", *files, "--out", tmp_path / "a.enc")
    assert re.search("no column was found for .*family", message)
    assert outputs(tmp_path) == []


def test_a_failure_while_writing_leaves_neither_output(tmp_path, monkeypatch):
    def fill_the_disk(file, header, batches):
        file.write(next(batches).words.tobytes())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(encoding, "write_encoded", fill_the_disk)
    table = open_table(pl.DataFrame(invent(5)))
    with pytest.raises(OSError, match="No space"):
        encoding.encode_file(table, study_of("clk"), SECRET, tmp_path / "a.enc")
    assert outputs(tmp_path) == []


def test_a_truncated_encoded_file_is_not_exported(tmp_path):
    path = tmp_path / "a.enc"
    encoding.encode_file(open_table(pl.DataFrame(invent(5))), study_of("clk"), SECRET, path)
    path.write_bytes(path.read_bytes()[:-10])
    assert "truncated" in fail("owner", "export", path, "--out", tmp_path / "a.json")
    assert outputs(tmp_path) == ["a.enc", "a.ids"]


@pytest.mark.parametrize(
    "content", ["", "id,name\n1,x\n", "id,handle\n", "id,handle\n1,00ff\n", "id,handle\n1,2,3\n"]
)
def test_a_damaged_row_map_is_refused(tmp_path, content):
    (tmp_path / "a.ids").write_text(content)
    with pytest.raises(BloomlinkError, match="not a row map"):
        read_row_map(tmp_path / "a.ids")


def test_the_examples_in_the_guide_work(capsys):
    blocks = dict(re.findall(r"```(python|toml)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL))
    assert len(parse_study(blocks["toml"].encode(), "the guide").segments) == 4
    exec(blocks["python"], {})
    assert re.match(r"bitarray\('0*1", capsys.readouterr().out)
