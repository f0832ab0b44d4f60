import csv
import io
from datetime import date

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Names
from bloomlink_owner.reading import ReadOptions, open_table, read_raw
from tests.owner.reading.tables import read

TEXT = "id,first,last,dob,zip\n007,José,Müller,1987-05-21,02134\n010,Inês,O'Brien,1990-07-04,\n"
PEOPLE = [("jose", "muller", "19870521", "2134"), ("ines", "obrien", "19900704", None)]
TYPED = {
    "id": ["007", "010"],
    "first": ["José", "Inês"],
    "last": ["Müller", "O'Brien"],
    "dob": [date(1987, 5, 21), date(1990, 7, 4)],
    "zip": [2134.0, None],
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "a.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.replace(",", separator) for separator in (",", ";", "\t", "|")),
        *(TEXT.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,,,\n", ",\n")),
        *(TEXT.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32")),
        "Patient list, 2024\nName:,Ward 3\n\n" + TEXT,
        "sep=;\n" + TEXT.replace(",", ";"),
        TEXT.upper().rstrip(),
        TEXT.replace(",José,", ', "José", '),
        TEXT.replace("Müller", '"Müller,\n"'),
        TEXT.replace("José", 'José "Pepe"'),
        TEXT.replace("José", '"José'),
        TEXT.replace("José", '"José').replace("Inês", 'Inês"'),
        TEXT.replace("04,", "04"),
        TEXT + TEXT.splitlines()[0] + "\nTotal,,,,2134\n",
        "```csv\n" + TEXT + "```\n",
    ],
)
def test_ways_of_saving_text_give_the_same_people(saved, content):
    assert read(saved(content)).rows() == PEOPLE
    assert open_table(saved(content)).ids().to_list() == ["007", "010"]


def test_workbooks_parquet_and_frames_give_the_same_people(tmp_path):
    frame = pl.DataFrame(TYPED)
    frame.write_parquet(tmp_path / "a[1].parquet")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        frame.write_excel(book, "People", position="B3").get_worksheet_by_name("People").write(
            "A1", "Patients"
        )
    for source in (*tmp_path.iterdir(), frame, pd.DataFrame(TYPED).set_index("id")):
        assert read(source).rows() == PEOPLE
        assert open_table(source).ids().to_list() == ["007", "010"]


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        pl.DataFrame(TYPED).write_excel(book, "2023")
        pl.DataFrame(TYPED).head(1).write_excel(book, "2024")
    with pytest.raises(BloomlinkError, match=r"2023, 2024.*--sheet"):
        open_table(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", sheet="2024").rows() == PEOPLE[:1]


def test_the_encoding_can_be_stated_and_is_found_past_a_long_ascii_start(saved):
    assert read(saved("given\nŁukasz\n".encode("cp1250")), encoding="cp1250").item() == "lukasz"
    late = "given\n" + "Ann\n" * 40_000 + "José\n"
    assert read(saved(late.encode("cp1252")))[-1].item() == "jose"
    with pytest.raises(BloomlinkError, match="--encoding"):
        read(saved(late.encode("cp1252")), encoding="utf-8")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.text('ab,"\né', max_size=4), min_size=2, max_size=2), min_size=1))
def test_cells_survive_being_read_in_small_blocks(saved, monkeypatch, cells):
    monkeypatch.setattr("bloomlink_owner.reading.sources.delimited._BLOCK_CHARACTERS", 16)
    rows = [(str(number), *row, "z") for number, row in enumerate(cells)]
    text = io.StringIO()
    csv.writer(text).writerows([("id", "first", "last", "sex"), *rows])
    assert read_raw(saved(text.getvalue())).fill_null("").rows() == rows


def test_short_rows_are_kept_and_pointed_out(saved):
    table = open_table(saved(TEXT + "011,Ann\n"))
    assert table.rows == 3
    assert "fewer cells than the header: 1" in table.mapping(table.fields)


def test_rows_are_numbered_unless_a_column_names_them(saved):
    path = saved(TEXT.replace("id,", "mrn,"))
    assert open_table(path).ids().to_list() == ["1", "2"]
    assert open_table(path, ReadOptions(id_column="MRN")).ids().to_list() == ["007", "010"]


def test_a_sample_does_not_depend_on_the_order_of_rows(monkeypatch):
    monkeypatch.setattr("bloomlink_owner.reading.sources.frames.CHUNK_ROWS", 30)
    frame = pl.DataFrame({"zip": range(1000, 1100)})
    one, other = (open_table(rows) for rows in (frame, frame.reverse()))
    sample = one.sample(one.fields, Names.SPLIT, 10)
    assert sample.n_unique() == 10
    assert sample.equals(other.sample(one.fields, Names.SPLIT, 10))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("id,name\n", "no rows"),
        (TEXT + "011,Ann,Secret, Jr,1980-01-02,02134\n", "line 4 has 6 cells"),
        (TEXT + '011,"Secret,1980-01-02\n012,Bo,Ng,,\n', "line 4: a cell's quotation marks"),
        (TEXT + "007,Secret,,,\n", "row 3 repeats row 1"),
        (TEXT + ",Secret,,,\n", "row 3 has no ID"),
        (TEXT + f"011,{'Secret' * 2000},,,\n", "row 3, column first: a cell has more than 10,000"),
        (TEXT + '011,Ann,Lee,,"' + "Secret\n" * 30_000 + '"', "line 4: .* more than 10,000"),
        ("id," + "Secret" * 200_000, "a line of more than 1,000,000"),
        ("id" + ",c" * limits.MAX_COLUMNS + "\n1\n", "more than 2,000 columns"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"PAR1 broken", "damaged"),
        (bytes(range(256)) * 9, "not a CSV"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_a_message_that_quotes_no_cell(saved, content, message):
    with pytest.raises(BloomlinkError, match=message) as refusal:
        open_table(saved(content)).ids()
    assert "Secret" not in str(refusal.value)


def test_too_many_rows_are_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(BloomlinkError, match="more than 1 rows"):
        open_table(saved(TEXT))


def test_a_sheet_with_a_far_stray_cell_is_refused_before_it_is_laid_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", "Ann Lee"])
        sheet.write(1_000_000, 1_500, "stray")
    with pytest.raises(BloomlinkError, match="stray cells"):
        open_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("Ann,Street,Female,1980-05-21\nBo,Ng,Male,1950-05-21\n", "Ann"),
        ("Ann,Lee,Male\nBo,Ng,Male\n", "Ann"),
        ("Report,2024-01-05,\n\nalpha,beta,gamma\nAnn,Lee,1980-05-21\nBo,Ng,1950-05-21\n", "Ann"),
        ("first,last,2023,2024\nAnn,Lee,1,2\nBo,Ng,3,4\n", "Ann"),
        ("name,id\nx^a,1\nb,2\n", "x^a"),
    ],
)
def test_the_first_record_is_never_taken_for_a_header(saved, content, first):
    rows = read_raw(saved(content))
    assert (rows.height, rows[0, 0]) == (2, first)


def test_one_rare_name_in_a_file_of_ascii_is_read_as_utf8(saved):
    rows = [f"{n},Christina,Lindsey,1983-10-{n + 1:02},1038 Moll Ln" for n in range(28)]
    text = "\n".join(
        ["id,first_name,last_name,dob,street", "x,邦葫功慧,Li,1990-01-02,4 Elm St", *rows]
    )
    assert read(saved(text))["given"][0] == "banghugonghui"
