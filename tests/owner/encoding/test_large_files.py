"""Small files on the paths that huge ones take: many chunks, piles and rounds, and no copy kept."""

import numpy as np
import polars as pl
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_owner.cleaning.distinct import by_distinct
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.uploads.records import encode_in_memory
from bloomlink_owner.uploads.row_map import read_row_map
from tests.owner.encoding.examples import SECRET, invent, study_of

ROWS = 600


@pytest.fixture
def path(tmp_path, monkeypatch):
    for name, value in {
        "reading.sources.source._KEPT_BYTES": 0,
        "reading.sources.delimited._BLOCK_CHARACTERS": 1 << 13,
        "schemes.encoder._BLOCK_ROWS": 20,
        "uploads.shuffle._PILE_BYTES": 1 << 10,
        "uploads.shuffle._RESIDENT_BYTES": 0,
        "uploads.row_map._ROUND_ROWS": 1,
    }.items():
        monkeypatch.setattr(f"bloomlink_owner.{name}", value)
    people = pl.DataFrame(invent(ROWS)).select("given", "family", "birth_date", "street", "sex")
    people.with_row_index("id").write_csv(tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.mark.parametrize("threads", [1, 3])
def test_every_record_stays_with_its_row(path, threads):
    table, study = open_table(path), study_of("diffused")
    expected = Encoder(study, SECRET).encode(table.cleaned(study.fields, study.names))
    done = encode_file(table, study, SECRET, path.with_suffix(".enc"), threads=threads)
    row_map = read_row_map(done.row_map)
    rows = row_map.ids.cast(pl.Int64).to_numpy()
    with open_encoded(path.with_suffix(".enc")) as upload:
        batches = list(upload.batches())
    assert sorted(rows) == list(range(ROWS))
    assert np.array_equal(np.concatenate([batch.handles for batch in batches]), row_map.handles)
    assert np.array_equal(np.concatenate([batch.words for batch in batches]), expected[rows])
    twice, _ = encode_in_memory([table, table], study, SECRET, threads)
    assert np.array_equal(twice, np.tile(expected, (2, 1)))


@pytest.mark.parametrize("change", [pl.DataFrame.reverse, pl.DataFrame.head, pl.DataFrame.clear])
def test_ids_are_not_taken_from_a_file_that_has_changed(path, change):
    ids = open_table(path).row_ids()
    change(pl.read_csv(path)).write_csv(path)
    with pytest.raises(BloomlinkError, match="changed while it was read"):
        ids.gather(np.arange(ROWS))


def test_cleaning_repeated_cells_once_keeps_each_in_its_row():
    numbers = np.random.default_rng(0).integers(5_000, size=20_000)
    cells = pl.Series(numbers).cast(pl.String).replace("7", None)
    shown = []
    cleaned = by_distinct(cells, lambda some: shown.append(len(some)) or some.to_frame())
    assert cleaned.to_series().equals(cells)
    assert cells.n_unique() <= sum(shown) < 1.2 * cells.n_unique()
