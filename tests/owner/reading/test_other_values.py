"""Former names, earlier addresses, further numbers and mononyms add to the current values."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomlink_common.study.schema import Names
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.cleaner import Cleaner
from bloomlink_owner.reading.other_values import has_other_values, other_values
from tests.owner.reading.tables import read

ANN = {"first_name": "Ann", "last_name": "Quill", "address": "4 Elm St", "zip": "12345"}


def others(row, names=Names.SPLIT, **options):
    """One row's further sets of values."""
    table = open_table(pl.DataFrame(row), ReadOptions(**options))
    conventions = table.conventions(table.fields)
    cleaner = Cleaner(next(table.source.chunks()), table.roles, conventions, names)
    found = [frame.row(0, named=True) for frame in other_values(cleaner, list(table.columns))]
    assert has_other_values(table.roles, conventions) or not found
    return found


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"maiden_name": "O'Neil"}, [{"family": "oneil"}]),
        (
            {"Geburtsname": "Roth", "previous surname": "Katz"},
            [{"family": "roth"}, {"family": "katz"}],
        ),
        ({"maiden_name": "QUILL"}, []),
        ({"maiden_name": "N/A"}, []),
        ({"alias": "Nan Roth"}, [{"given": "nan", "family": "roth"}]),
        ({"aka_first_name": "Nan", "aka_last_name": "Roth"}, [{"given": "nan", "family": "roth"}]),
        (
            {"maiden_name": "Roth", "former_given_name": "Nan", "former_family_name": "Katz"},
            [{"family": "roth"}, {"given": "nan", "family": "katz"}],
        ),
        ({"nickname": "Nan"}, [{"given": "nan"}]),
        ({"apellido materno": "Roth"}, [{"family": "quill"}]),
        (
            {"previous_address": "9 Oak Road", "prev_zip": "54321", "previous_zip_2": "11122"},
            [{"street": "9 oakrd", "postcode": "54321"}, {"postcode": "11122"}],
        ),
        (
            {"maiden_name": "Roth", "old address": "9 Oak Road"},
            [{"family": "roth", "street": "9 oakrd"}, {"family": "roth"}, {"street": "9 oakrd"}],
        ),
        ({"phone": "617-555-0142; (617) 555-0199"}, [{"phone": "175550199"}]),
        (
            {"phone": "6175550142 / 6175550199 or 6175550177"},
            [{"phone": "175550199"}, {"phone": "175550177"}],
        ),
        ({"phone": "+1 617 555 0142 ext. 1234"}, []),
        ({"phone": "030/5550 1420"}, []),
        ({"email": "a@example.org, B@example.org"}, [{"email": "b@exampleorg"}]),
        (
            {"phone": "6175550142", "mobile": "6175550199"},
            [{"phone": "175550199", "phone2": "175550142"}],
        ),
        ({"mothers_maiden_name": "Roth", "previous_employer_address": "9 Oak Road"}, []),
    ],
)
def test_a_further_value_adds_to_the_current_one(more, expected):
    assert others(ANN | more) == expected
    if "apellido materno" not in more:
        assert read(pl.DataFrame(ANN | more))[:, :2].row(0) == ("ann", "quill")


@pytest.mark.parametrize(
    ("family", "halves"),
    [
        ("de la Cruz y Vega", ["delacruz"]),
        ("Quill-Roth", ["quill", "roth"]),
        ("van der Berg", []),
        ("Quill Jr", []),
    ],
)
def test_a_double_family_name_gives_its_halves(family, halves):
    assert others(ANN | {"last_name": family}) == [{"family": half} for half in halves]


def test_an_ordinary_file_has_no_other_values():
    table = open_table(pl.DataFrame(ANN | {"phone": "617-555-0142"}))
    assert not has_other_values(table.roles, table.conventions(table.fields))


@pytest.mark.parametrize(
    "mapping",
    [
        {"maiden_name": "family"},
        {"maiden_name": "family", "last_name": "family"},
        {"maiden_name": "former_family"},
    ],
)
def test_a_mapped_maiden_name_does_not_replace_the_family_name(mapping):
    row = ANN | {"maiden_name": "Roth"}
    assert read(pl.DataFrame(row), mapping=mapping)["family"].to_list() == ["quill"]
    assert others(row, mapping=mapping) == [{"family": "roth"}]


@pytest.mark.parametrize("mapping", [{}, {"nom_naissance": "family"}])
def test_a_name_at_birth_is_the_family_name_where_there_is_no_other(mapping):
    row = {"prenom": ["Ann"], "nom_naissance": ["Roth"]}
    assert read(row, mapping=mapping).row(0) == ("ann", "roth")


@pytest.mark.parametrize("names", list(Names))
@pytest.mark.parametrize(
    "row",
    [
        {"given": "Sukarno", "family": ""},
        {"given": "Sukarno", "family": "LNU"},
        {"given": "", "family": "Sukarno"},
        {"given": "FNU", "family": "Sukarno"},
        {"full_name": "Sukarno"},
        {"full_name": "FNU Sukarno"},
        {"full_name": "Sukarno LNU"},
        {"full_name": "LNU, Sukarno"},
    ],
)
def test_a_mononym_is_the_same_however_it_is_written(row, names):
    table = open_table(pl.DataFrame(row))
    people = table.records(table.fields, names).whole()
    assert "sukarno" in pl.concat([people.usual, people.variants])["given"]


@pytest.mark.parametrize(
    ("lone", "variant"),
    [
        ([("FNU", "Roth")], ("roth", "roth")),
        ([("Roth", None), ("Katz", "LNU")], ("roth", "roth")),
        ([(None, "Roth")], ("roth", None)),
    ],
)
def test_a_lone_name_counts_twice_only_where_the_file_shows_mononyms(lone, variant):
    rows = [("Ann", "Quill"), *lone]
    table = open_table(pl.DataFrame(rows, schema=["given", "family"], orient="row"))
    assert table.records(table.fields, Names.SPLIT).whole().variants.row(0) == variant


def test_an_unnamed_baby_is_no_mononym():
    assert others({"given": ["Baby Girl", ""], "family": ["Quill", "Roth"]}) == [
        {"given": None, "family": None}
    ]


HEADERS = [
    "mrn",
    "given",
    "family",
    "suffix",
    "alias",
    "old_address",
    "phone",
    "email",
    "birth_order",
    "mother_dob",
    "dod",
]
ODD = ["", " ", "FNU", "BG A", "Jr", "a-b", "7", "é", "x@y, z@", "1/2/3", "6175550142;6175550199"]


@settings(max_examples=8)
@given(
    st.lists(st.tuples(*[st.none() | st.sampled_from(ODD)] * len(HEADERS)), min_size=1, max_size=4)
)
def test_odd_cells_give_gaps_and_never_an_empty_value(rows):
    frame = pl.DataFrame(
        [("1", *"abcdefghij"), *rows], dict.fromkeys(HEADERS, pl.String), orient="row"
    )
    table = open_table(frame, ReadOptions(mapping={"mrn": "person"}, date_order="dmy"))
    people = table.records(table.fields, Names.SPLIT).whole()
    assert len(people.usual) == table.people
    assert not any((column == "").any() for column in pl.concat([people.usual, people.variants]))
