"""The probe digest tells cleaning apart, and nothing else."""

import polars as pl
import pytest

from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import Table, open_table
from bloomlink_owner.uploads.probe import probe_digest
from tests.owner.encoding.examples import FIELDS, SECRET, invent, study_of
from tests.owner.encoding.test_reference import VECTORS

READ = [name for name, field in FIELDS.items() if field.kind is not Kind.PARENT]


@pytest.mark.parametrize("names", Names)
def test_the_probe_of_every_kind_of_field_is_fixed(names):
    fields = (*(FIELDS[name] for name in READ), Field(name="mother", kind=Kind.PARENT))
    weights = [field.name for field in fields]
    study = study_of("abf", weights=weights, bits=256, fields=fields, names=names)
    assert probe_digest(study, SECRET).hex() == VECTORS[f"probe {names}"]


def test_parties_with_other_columns_send_the_same_probe(tmp_path):
    frame, study = pl.DataFrame(invent(5)), study_of("clk")
    for name, columns in (("a", frame), ("b", frame.select("family"))):
        encode_file(open_table(columns), study, SECRET, tmp_path / name)
        with open_encoded(tmp_path / name) as upload:
            assert upload.header.probe_digest == probe_digest(study, SECRET)
    assert probe_digest(study, SECRET) != probe_digest(study, SECRET[::-1])


@pytest.mark.parametrize("name", READ)
def test_other_cleaning_of_any_field_changes_the_probe(monkeypatch, name):
    study, cleaned = study_of("clk", weights=dict.fromkeys(READ, 1)), Table.cleaned
    usual = probe_digest(study, SECRET)
    other = pl.col(name).str.replace("^.", "8")
    monkeypatch.setattr(Table, "cleaned", lambda *a: cleaned(*a).with_columns(other))
    assert probe_digest(study, SECRET) != usual
