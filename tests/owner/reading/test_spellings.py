"""Values as hospital systems, web forms and spreadsheets write them."""

import csv

import pytest

from bloomlink_common.study.schema import Names
from tests.commands import SHARED, needs_shared
from tests.owner.reading.tables import cleaned, read


def values(header, cell, names=Names.WHOLE):
    row = read({header: [cell]}, names).row(0, named=True)
    shown = ("suffix", "birth_order", "sex") if row.keys() & {"given", "family"} else ()
    return {field: value for field, value in row.items() if value and field not in shown}


@pytest.mark.parametrize(
    ("header", "plain", "others"),
    [
        ("name", "Ada J. Finch", "Ada J. Finch, CRNP|Ada J Finch D.D.S.|Sgt Ada J. Finch V"),
        ("name", "Ada Finch", "Ada Finch, D.O., MPH|Finch, Ada, PA-C|FINCH^ADA^^^DR^^L~LEE^ADA"),
        ("last", "Finch", "Finch, M.D.|<span>Finch</span>|Finch&#32;"),
        ("last", "Peña", "PeÃ±a|Pe&ntilde;a"),
        ("last", "Evangelou", "Ευαγγέλου|ΕΥΑΓΓΕΛΟΥ"),
        ("first", "", "BB|Twin B|GirlAnna|Unidentified Female|Baby Boy A"),
        ("dob", "1974-02", "2/1974|Feb 1974|1974/02|197402"),
        ("dob", "1974-02-09", "19740209233000.5+0100|19740209-0500|Sat Feb 9 00:00:00 CET 1974"),
        ("zip", "00901", "9011234|00901-1234"),
        ("plz", "8001", "CH-8001"),
        ("phone", "413 555 0177", "413-555-0177/413-555-0199|4135550177 or 4135550199"),
        ("email", "ada@example.org", "ada@example.org; al@example.net"),
        ("street", "7 Elm Rd Apt 2C", "7 Elm Rd 2C|2C-7 Elm Rd|c/o Al Lee 7 Elm Rd, apt 2-C"),
        ("address", "7 Elm Rd #2, Lynn, MA 01902", "7 Elm Rd^Apt 2^Lynn^MA^01902^USA^H"),
    ],
)
def test_a_value_cleans_like_its_plain_spelling(header, plain, others):
    for other in others.split("|"):
        assert values(header, other) == values(header, plain), other


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("name", "Tran Van Do", {"given": "tran", "family": "vando"}),
        ("name", "Li, Ma", {"given": "ma", "family": "li"}),
        ("name", "Costa e Silva, Ana", {"given": "ana", "middle": "costa", "family": "silva"}),
        ("name", "Finch, Baby Girl", {"family": "finch"}),
        ("first", "Girlene", {"given": "girlene"}),
        ("last", "CONCEIÇÃO", {"family": "conceicao"}),
        ("street", "12 County Rd 5", {"street": "12 countyrd5"}),
        ("street", "41-12 Main St", {"street": "41 12mainst"}),
        ("phone", "07141/123456", {"phone": "141123456"}),
        ("cep", "40170115", {"postcode": "40170115"}),
    ],
)
def test_a_value_that_only_resembles_those_is_left_whole(header, cell, expected):
    assert values(header, cell) == expected


def test_eight_digits_among_zip_codes_are_a_zip_plus_four():
    assert cleaned("postcode", ["53906", "63011-1234", "21394307"])[-1] == "2139"


@needs_shared
@pytest.mark.parametrize("names", Names)
def test_the_collected_misreadings_are_read_rightly(names):
    with (SHARED / "cases" / "values.csv").open(encoding="utf-8") as file:
        for column, plain, written in list(csv.reader(file))[1:]:
            assert values(column, written, names) == values(column, plain, names), written
