import gzip
import json
import sys
import zipfile
from datetime import date

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Names
from bloomlink_owner.drafting import draft_study
from bloomlink_owner.reading import ReadOptions, open_table, read_raw
from bloomlink_owner.steps.drafting import describe
from bloomlink_owner.uploads.records import encode_in_memory
from tests.commands import fail, succeed
from tests.owner.reading.tables import read, sources
from tests.owner.reading.writers import WRITERS, people

PEOPLE = people(300)
STUDY = draft_study(open_table(PEOPLE))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name, write in WRITERS.items():
        write(PEOPLE, folder / name)
    return folder


def encoded(source, **options):
    table = open_table(source, ReadOptions(**options))
    return (
        table.name,
        table.ids().to_list(),
        encode_in_memory([table], STUDY, bytes(32))[0].tobytes(),
    )


def options_for(folder, name):
    return {"layout": folder / "a.layout"} if name == "a.txt" else {}


@pytest.mark.parametrize("name", WRITERS)
def test_every_source_gives_the_same_party_ids_and_filters(folder, name):
    assert encoded(folder / name, **options_for(folder, name)) == ("a", *encoded(PEOPLE)[1:])


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a", "a.csv.gz")])
def test_any_file_may_be_compressed(folder, tmp_path, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes()))
    assert read(tmp_path / f"{name}.gz", **options_for(folder, name)).equals(read(PEOPLE))


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a", "a.csv", "a.txt")])
def test_a_file_that_is_cut_short_is_refused(folder, tmp_path, name):
    content = (folder / name).read_bytes()
    for size in (len(content) * 2 // 3 + 1, 100):
        (tmp_path / name).write_bytes(content[:size])
        with pytest.raises(BloomlinkError, match=name):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "module"),
    [("a.sav", "pyreadstat"), ("a.json", "ijson"), ("a.dbc", "datasus_dbc")],
)
def test_a_missing_library_is_met_with_the_name_of_the_extra(folder, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(BloomlinkError, match="extra `readers`"):
        open_table(folder / name)


@pytest.mark.parametrize(
    ("content", "noun"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b'[{"name": "Secret"}]', "JSON, but not FHIR"),
        (b'{"name": "Secret"}\n{"name": "Secret"}', "JSON, but not FHIR"),
        (b'{"resourceType": "Observation"}\n', "holds no Patient"),
        (b'<?xml version="1.0"?><Bundle/>', "XML"),
        (b"MSH|^~\\&|A|B\rPID|1||7||Secret", "HL7 v2 messages"),
        (b"--\n-- PostgreSQL database dump\n--", "a database dump"),
        (gzip.compress(b"X\n\0\0\0\x03", mtime=0), "an R data file"),
        (b"Ann     Secret    19800521\nBo      Ng        19500521\n", "fixed width.*--layout"),
    ],
)
def test_anything_else_is_refused_as_what_it_is(tmp_path, content, noun):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(BloomlinkError, match=noun) as refusal:
        open_table(tmp_path / "a.csv")
    assert "Secret" not in str(refusal.value)


def test_a_workbook_may_lie_in_an_archive_and_use_the_1904_system(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        PEOPLE.write_excel(book)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.xlsx", "a.xlsx")
    assert read(tmp_path / "a.zip").equals(read(PEOPLE))


@pytest.mark.parametrize("version", [114, 117, 118])
def test_old_and_new_stata_files_keep_accents_times_and_labels(tmp_path, version):
    columns = {
        "last": ["Müller"],
        "dob": pd.to_datetime(["1950-05-21"]),
        "sex": pd.Categorical(["F"]),
    }
    pd.DataFrame(columns).to_stata(tmp_path / "a.dta", version=version, convert_dates={"dob": "tc"})
    assert read(tmp_path / "a.dta").row(0) == ("muller", "19500521", "f")


@pytest.mark.parametrize("name", ["a.dta", "a.sav", "a.xpt"])
def test_a_statistics_file_is_read_in_chunks(folder, monkeypatch, name):
    monkeypatch.setattr("bloomlink_owner.reading.sources.statistics._CHUNK_CELLS", 700)
    assert read(folder / name).equals(read(PEOPLE))


def test_a_stata_date_with_no_format_counts_from_1960(tmp_path):
    pyreadstat.write_dta(pl.DataFrame({"dob": [-4000, 9000]}), tmp_path / "a.dta")
    assert read(tmp_path / "a.dta")[:, 0].to_list() == ["19490118", "19840822"]


@pytest.mark.parametrize(
    "layout", ["name;start;end\nlast;1;4\nsex;6;6", "Field,Length\nlast,5\nsex,1"]
)
def test_a_layout_gives_ends_or_widths(tmp_path, layout):
    (tmp_path / "a.txt").write_text("Lee  F\n\nNg   M\n")
    (tmp_path / "layout.csv").write_text(layout)
    assert read(tmp_path / "a.txt", layout=tmp_path / "layout.csv").rows() == [
        ("lee", "f"),
        ("ng", "m"),
    ]
    (tmp_path / "layout.csv").write_text("name,start,width\nlast,0,4")
    with pytest.raises(BloomlinkError, match="first character is 1"):
        read(tmp_path / "a.txt", layout=tmp_path / "layout.csv")


@pytest.mark.parametrize("line", ["Müller F", "MüllerF", "Mu\u0308ller F"])
def test_accents_shift_no_column_whether_padding_counts_letters_or_bytes(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"{line}\nNg     M\n", "utf-8")
    (tmp_path / "layout.csv").write_text("name,width\nlast,7\nsex,1")
    assert read(tmp_path / "a.txt", layout=tmp_path / "layout.csv").row(0) == ("muller", "f")


@pytest.mark.parametrize(
    "second",
    ['{"id": "2"}', '{"resourceType": "patient"}', '{"resourceType": "Patient", "name": "Secret"}'],
)
def test_no_patient_is_dropped_for_being_invalid(tmp_path, second):
    (tmp_path / "a.ndjson").write_text('{"resourceType": "Patient", "id": "1"}\n' + second)
    with pytest.raises(BloomlinkError, match="not valid FHIR"):
        open_table(tmp_path / "a.ndjson")


def test_a_patients_current_names_addresses_and_numbers_come_first(tmp_path):
    from fhir.resources.R4B.patient import Patient

    ended = {"period": {"end": "2001"}}
    passport = {
        "coding": [{"system": "http://terminology.hl7.org/CodeSystem/v2-0203", "code": "PPN"}]
    }
    full = {
        "id": "p1",
        "name": [
            {"use": "maiden", "family": "Marsh", "given": ["Ida"]},
            {"use": "official", "family": "Okafor", "given": ["Ida"], **ended},
            {"use": "nickname", "given": ["Idie"]},
            {"use": "official", "family": "Quill", "given": ["Ida", "Mae"], "suffix": ["II"]},
        ],
        "address": [
            {"use": "old", "line": ["9 Elm St"], "postalCode": "04109"},
            {"use": "home", "line": ["41 Alder St", "Apt 4B"], "city": "Lynn", "state": "MA"},
        ],
        "telecom": [
            {"system": "fax", "value": "617-432-0001"},
            {"system": "phone", "value": "508-221-7743", "rank": 2, "use": "home"},
            {"system": "phone", "value": "617-432-8810", "rank": 1, "use": "work"},
            {"system": "email", "value": "ida@example.org"},
        ],
        "identifier": [
            {"system": "urn:oid:1.2.3", "value": "local-7"},
            {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "078-05-1121"},
            {"type": passport, "value": "X1234"},
        ],
        "contact": [{"name": {"family": "Other"}}],
        "birthDate": "1968-07",
        "multipleBirthInteger": 2,
    }
    bare = {"id": "p2", "name": [{"text": "Tobias W. Quill"}], "gender": "male"}
    lines = (Patient.model_validate(each).model_dump_json() for each in (full, bare))
    (tmp_path / "Patient.ndjson").write_text("\n".join(lines))
    (tmp_path / "Observation.ndjson").write_text(json.dumps({"resourceType": "Observation"}))
    first, second = read(tmp_path).to_dicts()
    assert first == {
        "given": "ida",
        "middle": "mae",
        "family": "quill",
        "birth_date": "19680700",
        "sex": None,
        "street": "41 alderst",
        "unit": "4b",
        "place": "lynn",
        "region": "ma",
        "phone": "174328810",
        "phone2": "082217743",
        "email": "ida@exampleorg",
        "identifier": "78051121",
        "identifier3": "x1234",
        "suffix": "2",
        "birth_order": "2",
    }
    assert [second[part] for part in ("given", "middle", "family")] == ["tobias", "w", "quill"]
    kept = ["maiden_name", "former_family_name_2", "previous_postal_code", "birth_order"]
    assert read_raw(tmp_path).select(kept).row(0) == ("Marsh", "Okafor", "04109", "2")


def test_partition_folders_give_their_columns(tmp_path):
    PEOPLE.write_parquet(tmp_path / "a", partition_by="sex")
    for file in (tmp_path / "a").rglob("*.parquet"):
        pl.read_parquet(file).drop("sex", strict=False).write_parquet(file)
    assert read(tmp_path / "a").sort(pl.all()).equals(read(PEOPLE).sort(pl.all()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename({"dob": "xq"}), "has no dob, but has xq"),
        (lambda rows: rows.select(diagnosis=1, cost=2), "shares no column"),
        (lambda rows: rows.with_columns(pl.col("dob").dt.strftime("%m/%d/%Y")), "dmy and mdy"),
        (lambda rows: rows.with_columns(first_name="last_name", last_name="first_name"), "names"),
    ],
)
def test_files_that_disagree_are_refused(tmp_path, change, message):
    PEOPLE.with_columns(pl.col("dob").dt.strftime("%d/%m/%Y")).write_csv(tmp_path / "1.csv")
    change(PEOPLE.head(60)).write_csv(tmp_path / "2.csv")
    with pytest.raises(BloomlinkError, match=message):
        open_table(tmp_path)


def test_a_column_that_only_some_files_have_is_pointed_out(tmp_path):
    PEOPLE.head(9).drop("zip").write_csv(tmp_path / "1.csv")
    PEOPLE.tail(9).write_csv(tmp_path / "2.csv")
    table = open_table([tmp_path / "1.csv", tmp_path / "2.csv"])
    assert sources(table)["postcode"] == ["zip"]
    assert "Files without zip: 1" in table.mapping(table.fields)
    assert table.cleaned(table.fields, Names.SPLIT)["postcode"][:9].is_null().all()


def test_every_command_takes_several_files_and_saved_options(tmp_path):
    rows = PEOPLE.rename({"id": "key", "dob": "xq"}).with_columns(cost=1)
    rows = rows.with_columns(pl.col("xq").fill_null(date(1970, 1, 2)))
    rows.head(200).write_csv(tmp_path / "jan.csv")
    rows.tail(100).write_parquet(tmp_path / "feb.parquet")
    rows.select(id="key", cluster_id=pl.int_range(pl.len())).write_csv(tmp_path / "clusters.csv")
    files, saved = ("jan.csv", "feb.parquet"), ("--read-options", "read.toml")

    def owner(*arguments):
        return succeed("owner", *arguments, cwd=tmp_path)

    assert '--map "xq=birth_date"' in fail("owner", "describe", *files, "--out", "p", cwd=tmp_path)
    owner("check", *files, "--id-column", "key", "--map", "xq=dob", "--save-options", "read.toml")
    owner("describe", *files, *saved, "--out", "b.profile")
    owner("init", "jan.csv", "b.profile", *saved, "--out", "study.toml", "--standing")
    owner("secret", "new", "--out", "secret.key")
    keys = "--study", "study.toml", "--secret", "secret.key", *saved
    assert "Wrote 200 rows" in owner("encode", "jan.csv", *keys, "--out", "a.enc")
    assert "100 new, 200 corr" in owner("update", *files, *keys, "--ids", "a.ids", "--out", "b.enc")
    assert "300 rows" in owner("attach", *files, "clusters.csv", "--keep", "cost", *saved)
    replacing = "encode", *files, *keys, "--out", "feb.parquet", "--force"
    assert "would replace an input" in fail("owner", *replacing, cwd=tmp_path)


def test_no_output_replaces_a_file_in_a_folder_of_inputs(tmp_path):
    PEOPLE.write_csv(tmp_path / "jan.csv")
    with pytest.raises(BloomlinkError, match="would replace an input"):
        describe(tmp_path, out=tmp_path / "jan.csv", force=True)


def test_saved_options_come_back_and_yield_to_stated_ones(tmp_path):
    saved = ReadOptions("key", {"a b": "given"}, table="people", layout=tmp_path / "layout.csv")
    (tmp_path / "read.toml").write_text(saved.to_toml(tmp_path))
    assert ReadOptions.load(tmp_path / "read.toml") == saved
    merged = ReadOptions(mapping={"c": "sex"}, query="SELECT 1").over(saved)
    assert (merged.id_column, len(merged.mapping), merged.table) == ("key", 2, None)
    (tmp_path / "read.toml").write_text('date_ordre = "dmy"')
    with pytest.raises(BloomlinkError, match="date_ordre"):
        ReadOptions.load(tmp_path / "read.toml")
