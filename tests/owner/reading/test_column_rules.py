"""Rules that are decided for a whole column, which no stray cell may turn."""

from datetime import date, timedelta

import polars as pl
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading import open_table
from tests.owner.reading.tables import cleaned, read, sources, surnames

DAYS = [date(1950, 1, 14) + timedelta(53 * n) for n in range(499)]


@pytest.mark.parametrize(
    ("header", "cells", "strays"),
    [
        ("sex", ["M"] * 499, ["H", "V", "0"]),
        ("sex", ["M"] * 9, ["H"]),
        ("sex", ["1"] * 499, ["0", "3"]),
        ("sex", ["H", "M"] * 250, ["F"]),
        ("sex", ["H", "H", "F"] * 100 + ["M"], ["H", "F"]),
        ("dob", [str(day) for day in DAYS], ["030485", "03/04/1985", "31918", "-4000"]),
        ("dob", [f"2003{10 + n % 3}{1 + n % 28:02}" for n in range(99)], ["21051987"]),
        ("dob", [f"{day} 00:00:00" for day in DAYS], ["1970-05-05 23:00:00"]),
        ("zip", [f"{40170000 + 10 * n}" for n in range(99)], ["02139"]),
    ],
)
def test_one_stray_cell_changes_no_other(header, cells, strays):
    expected = cleaned(header, cells)
    assert all(expected)
    for stray in strays:
        assert cleaned(header, [*cells, stray])[:-1] == expected


def test_one_cell_does_not_decide_the_order_of_many_dates():
    with pytest.raises(BloomlinkError, match="ambiguous"):
        cleaned("dob", ["03/04/1985"] * 15 + ["03/14/1985"])


def test_one_stray_gap_mark_does_not_blank_the_people_who_bear_it():
    people = read({"surname": ["NA"] * 3 + surnames(400), "phone": ["NA"] + [None] * 402})
    assert people["family"][:3].to_list() == ["na"] * 3


def test_one_stray_cell_does_not_choose_a_column():
    columns = {
        "dob": ["1980-05-21"] + [None] * 498,
        "birthday": [str(day) for day in DAYS],
        "No": ["x", *map(str, range(498))],
        "street": ["12 Elm St"] * 499,
    }
    assert sources(open_table(pl.DataFrame(columns))) == {
        "birth_date": ["birthday"],
        "street": ["street"],
    }
    visits = {
        "year": [1923] + [2023] * 99,
        "month": [1] * 100,
        "day": [2] * 100,
        "sex": ["F"] * 100,
    }
    assert read(pl.DataFrame(visits)).columns == ["sex"]


def test_only_a_misspelt_sex_is_taken_for_one():
    cells = ["masked", "Fluid", "Female to male", "homeless", "married", "fmeale", "Male (cis)"]
    assert cleaned("sex", cells) == [None] * 5 + ["f", "m"]


@pytest.mark.parametrize(
    ("header", "codes", "options"),
    [
        ("sexo", "V M", {}),
        ("geslacht", "M V", {}),
        ("sexo", "1 3", {}),
        ("gender_concept_id", "8507 8532", {}),
        ("PID-8", "M^Male^HL70001 F^Female^HL70001", {}),
        ("sex", "0 1", {"sex_codes": "0,1"}),
    ],
)
def test_codes_for_male_and_female(header, codes, options):
    assert cleaned(header, codes.split() * 6, **options) == ["m", "f"] * 6


@pytest.mark.parametrize("codes", ["0 1", "M V"])
def test_codes_that_may_mean_either_are_refused(codes):
    with pytest.raises(BloomlinkError, match="--sex-codes"):
        cleaned("sex", codes.split() * 6)
