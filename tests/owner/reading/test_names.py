import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Form
from bloomlink_owner.cleaning.forms import in_form
from tests.owner.reading.tables import cleaned, read


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("obrien", ["O'Brien", "O Brien", "OBRIEN", " o’brien ", "O´Brien", "O'Brien Jr."]),
        ("muller", ["Müller", "Mueller", "MULLER", unicodedata.normalize("NFD", "Müller")]),
        ("smithjones", ["Smith-Jones", "Smith Jones", "SMITH – JONES", "Smith\xa0Jones, III"]),
        ("strauss", ["Strauß", "STRAUSS", "Ｓｔｒａｕｓｓ", "Strauss 🎉"]),
        ("lukasz", ["Łukasz", "ŁUKASZ"]),
        ("wang", ["王", "Wang"]),
        ("null", ["Null"]),
        ("na", ["Na"]),
        ("blank", ["Blank"]),
        ("neto", ["Neto"]),
        (None, ["N/A", "unknown", "", " ", "-", "?", "#N/A", "Não informado", "unbekannt"]),
    ],
)
def test_spellings_of_a_family_name_clean_alike(expected, spellings):
    assert cleaned("surname", spellings) == [expected] * len(spellings)


def test_titles_and_stand_ins_are_not_given_names():
    cells = ["Dr. Mary-Ann", "Mary Ann (Molly)", "Mr", "Baby Girl", "Michael"]
    assert cleaned("first name", cells) == ["maryann", "maryann", None, None, "michael"]


def test_null_is_a_gap_among_names_only_in_a_file_that_writes_gaps_so():
    people = read({"surname": ["NULL", "Null"], "dob": ["1980-05-21", "NULL"]})
    assert people["family"].to_list() == [None, "null"]


@pytest.mark.parametrize(
    ("parts", "wholes"),
    [
        (("John", "Q", "Smith"), ["John Q. Smith", "SMITH, John Q", "Mr John Q Smith Jr."]),
        (("John", None, "Smith Jr"), ["Smith Jr., John", "John Smith, Jr.", "SMITH^JOHN"]),
        (("Mary-Ann", None, "O'Brien"), ["Mary Ann O Brien", "O'Brien, Mary-Ann"]),
        (("Jan", None, "van der Berg"), ["Jan van der Berg", "van der Berg, Jan"]),
        (("Maria José", None, "dos Santos Lima"), ["MARIA JOSE SANTOS LIMA"]),
        (("Ana", None, "Costa e Silva"), ["Ana da Costa Silva"]),
        (("伟", None, "王"), ["王伟", "Wei Wang"]),
    ],
)
def test_one_name_column_and_several_give_the_same_fields(parts, wholes):
    columns = {key: [part] for key, part in zip(("first", "middle", "last"), parts, strict=True)}
    expected = read(columns, Names.WHOLE).row(0)[:3]
    assert expected[0] and expected[2]
    assert read({"name": wholes}, Names.WHOLE)[:, :3].rows() == [expected] * len(wholes)


@given(st.lists(st.text("aeouémn -'.", max_size=9).filter(str.strip), min_size=2, max_size=2))
def test_any_name_divides_alike_from_one_column_and_from_two(ends):
    first, last = "Jo" + ends[0], ends[1] + "tt"
    apart = read({"first": [first], "middle": [None], "last": [last]}, Names.WHOLE)
    assert apart.equals(read({"name": [f"{first} {last}"]}, Names.WHOLE))


def test_a_missing_part_leaves_the_other_words_in_place():
    people = read({"first": ["Ann", None], "mi": ["B", "B"], "last": [None, "Lee"]}, Names.WHOLE)
    assert people.rows() == [("ann", "b", None), (None, "b", "lee")]


def test_a_whole_name_keeps_compounds_for_a_study_of_split_names():
    wholes = ["Mary-Ann Smith-Jones", "Ana B. da Silva", "Garcia Lopez, Luis", "Jo O Smith"]
    assert read({"name": wholes}, Names.SPLIT).rows() == [
        ("maryann", None, "smithjones"),
        ("ana", "b", "dasilva"),
        ("luis", None, "garcialopez"),
        ("jo", "o", "smith"),
    ]


def test_a_mothers_name_is_the_same_in_one_column_or_two():
    apart = read({"mother_first_name": ["Inês"], "Mother's last name": ["da Graça"]})
    assert apart.equals(read({"nome da mãe": ["INES DA GRACA"]}))
    assert apart.item() == "ines graca"


def roots(names):
    return read({"given": names.split()}).select(in_form(pl.col("given"), Form.ROOT)).to_series()


@pytest.mark.parametrize(
    "names",
    [
        "William Bill Will Billy",
        "Robert Bob Bobby Rob",
        "Elizabeth Liz Beth Betty",
        "Katherine Catherine Kate Kathy Cathy",
        "Michael Mike",
        "Jacqueline Jackie",
    ],
)
def test_nicknames_meet_at_one_root(names):
    assert roots(names).n_unique() == 1


def test_common_formal_names_keep_their_own_roots():
    names = (
        "Robert William John Ian Jonathan Aaron Erin Mary Marilyn Lisa Elizabeth Patrick Patricia"
    )
    assert roots(names).is_unique().all()
