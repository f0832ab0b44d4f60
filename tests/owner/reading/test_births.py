"""Stand-in names, birth order, suffixes, and the dates of a mother's birth and of a death."""

import pytest

from bloomlink_common.study.schema import Names
from tests.owner.reading.tables import cleaned, read


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("given", "sex", "order"),
    [
        ("Baby Girl B", "f", "2"),
        ("BABY BOY #1", "m", "1"),
        ("BG", "f", None),
        ("BB A", "m", "1"),
        ("GirlMary", "f", None),
        ("GirlAnn", "f", None),
        ("BoyBAnn", "m", "2"),
        ("2Marysgirl", "f", "2"),
        ("Twin A", None, "1"),
        ("Twin Boy Two", "m", "2"),
        ("RN de Maria", None, None),
        ("RN II de Maria", None, "2"),
        ("1º gemelar", None, "1"),
        ("Filha de Maria", "f", None),
        ("Infant Male", "m", None),
    ],
)
def test_a_stand_in_name_is_a_gap_that_shows_sex_and_order(given, sex, order, whole):
    names = {"name": [f"{given} D'Arcy"]} if whole else {"given": [given], "family": ["D'Arcy"]}
    row = read(names).row(0, named=True)
    assert (row["given"], row.get("sex"), row.get("birth_order")) == (None, sex, order)


def test_names_that_resemble_stand_ins_are_kept():
    names = ["Girlene", "Boyd", "BOYCE", "Twinkle", "Gemma"]
    assert cleaned("first_name", names) == [name.lower() for name in names]


def test_a_column_beats_the_stand_in_and_the_stand_in_fills_its_gaps():
    rows = read({"given": ["BG B", "BG B"], "sex": ["M", "U"], "birth_order": ["1", ""]})
    assert rows.select("sex", "birth_order").rows() == [("m", "1"), ("f", "2")]


def test_birth_order_is_one_digit():
    cells = ["2", "02", "2.0", "B", "Twin B", "2nd", "2 of 3", "0", "99", ""]
    assert cleaned("Birth Order", cells) == [*"2222222", None, None, None]


@pytest.mark.parametrize("names", list(Names))
@pytest.mark.parametrize(
    ("row", "generation"),
    [
        ({"given": "John", "family": "Quill", "suffix": "Jr."}, "2"),
        ({"given": "John", "family": "Quill", "name_suffix": "III, MD"}, "3"),
        ({"given": "John", "family": "Quill", "suffix": "Sr"}, "1"),
        ({"given": "John", "family": "Quill", "suffix": ""}, "1"),
        ({"given": "John Jr", "family": "Quill"}, "2"),
        ({"given": "John", "family": "Quill, Jr."}, "2"),
        ({"given": "John", "family": "Quill Neto"}, "3"),
        ({"name": "John Quill Júnior"}, "2"),
        ({"name": "Quill Filho, John"}, "2"),
        ({"name": "QUILL^JOHN^^III"}, "3"),
    ],
)
def test_a_suffix_gives_a_generation_and_leaves_the_name(row, generation, names):
    found = read({header: [cell] for header, cell in row.items()}, names)
    assert found.select("given", "family", "suffix").row(0) == ("john", "quill", generation)


@pytest.mark.parametrize(
    "name", ["Agostinho Neto", "Junior Quill", "Quill, Junior", "Sr. João Paz"]
)
def test_a_name_is_no_suffix(name):
    assert "suffix" not in read({"name": [name]}).columns


def test_each_date_column_has_its_own_style_or_else_that_of_the_births():
    columns = {
        "dob": ["25/03/2021", "26/04/2021"],
        "mother_dob": ["03/25/1990", "04/26/1991"],
        "date_of_death": ["01/02/2022", ""],
    }
    assert read(columns).rows() == [
        ("20210325", "19900325", "20220201"),
        ("20210426", "19910426", None),
    ]


def test_a_flag_is_no_date_of_death():
    assert read({"given": ["Ann"] * 6, "died": [*"YNNYNN"]}).columns == ["given"]


def test_a_terminals_colour_codes_add_no_letters():
    assert cleaned("surname", ["\x1b[1;31mQuill\x1b[0m"]) == ["quill"]
