from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading import open_table
from tests.owner.reading.tables import cleaned, read, surnames

SPELLINGS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%y",
    "%m/%d/%y",
    "%d%m%Y",
    "%m%d%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%A, %B %d, %Y",
    "%Y-%m-%dT00:00:00Z",
    "%Y-%m-%d 23:59:59.000+02:00",
    "%m/%d/%Y 12:00 AM",
    "%Y%m%d0830",
    "%Y%m%d.0",
    "%Y年%m月%d日",
    "%d. %m. %Y",
]


@given(
    st.sampled_from(SPELLINGS),
    st.lists(st.dates(date(1945, 1, 1), date(2024, 1, 1)), max_size=8),
)
def test_every_spelling_gives_the_same_date(spelling, days):
    days = [date(1987, 5, 21), *days]
    found = cleaned("dob", [day.strftime(spelling) for day in days])
    assert found == [f"{day:%Y%m%d}" for day in days]


def test_months_have_names_in_five_languages():
    cells = ["3rd March 1985", "3 de março de 1985", "3 de marzo de 1985", "3. März 1985"]
    assert set(cleaned("dob", [*cells, "3 mars 1985", "03/mar/1985"])) == {"19850303"}
    cells = ["1er juin 1985", "1 juillet 1985", "1 août 1985", "1 de dezembro de 1985"]
    assert cleaned("dob", cells) == ["19850601", "19850701", "19850801", "19851201"]


def test_typed_dates_and_spreadsheet_numbers_are_read():
    assert read(pl.DataFrame({"dob": [date(1987, 5, 21)]})).item() == "19870521"
    assert read(pl.DataFrame({"dob": [datetime(1987, 5, 21, 8)]})).item() == "19870521"
    assert cleaned("dob", ["31918", "31918.5", "9000"]) == ["19870521", "19870521", "19240821"]
    assert cleaned("dob", ["21051987", "3041985"]) == ["19870521", "19850403"]


def test_a_date_may_be_in_three_columns():
    columns = {"birth year": ["1987.0", "1990"], "birth month": ["May", "7"]}
    assert read(columns | {"birth day": ["21", None]})[:, 0].to_list() == ["19870521", "19900700"]
    assert read({"Tag": ["21"], "Monat": ["5"], "Jahr": ["1987"]}).item() == "19870521"


def test_an_ambiguous_column_is_refused_until_its_order_is_stated():
    cells = ["03/04/1985", "01/02/1990"]
    with pytest.raises(BloomlinkError, match=r"column dob is ambiguous.*--date-order dmy"):
        cleaned("dob", cells)
    assert cleaned("dob", cells, date_order="mdy") == ["19850304", "19900102"]
    assert cleaned("DOB (dd/mm/yyyy)", cells) == ["19850403", "19900201"]


def test_a_column_that_mixes_orders_is_refused():
    with pytest.raises(BloomlinkError, match="--date-order"):
        cleaned("dob", ["23/04/1985", "04/23/1985"] * 5)


def test_a_typo_neither_decides_nor_blocks_the_order():
    cells = ["23/04/1985"] * 9 + ["04/23/1985", "64/01/2928", "1o/12/1985", "soon"]
    assert cleaned("dob", cells)[8:] == ["19850423", "19852304", "29280164", "19851210", None]
    with pytest.raises(BloomlinkError, match="ambiguous"):
        cleaned("dob", ["03/04/1985"] * 50 + ["03/14/1985"])


def test_the_order_is_decided_by_the_whole_file(monkeypatch):
    monkeypatch.setattr("bloomlink_owner.reading.sources.frames.CHUNK_ROWS", 2)
    assert cleaned("dob", ["03/04/1985"] * 4 + ["03/24/1985"])[0] == "19850304"


def test_the_guessed_century_of_a_short_year_is_pointed_out():
    table = open_table(pl.DataFrame({"dob": ["21/05/87"]}))
    assert "years of two digits: 1" in table.mapping(table.fields)


def test_well_known_placeholders_are_missing():
    cells = ["1900-01-01", "9999-12-31", "0000-00-00", "1899-12-30", "N/A", "1970-01-01"]
    assert cleaned("dob", cells) == [None] * 5 + ["19700101"]


def crowd(extra, names=None):
    days = [str(date(1960, 1, 2) + timedelta(37 * n)) for n in range(300)] + extra
    names = surnames(300) + (names or surnames(len(extra)))
    return read({"surname": names, "dob": days})["birth_date"][300:]


def test_a_date_that_a_crowd_shares_is_missing():
    assert crowd(["1970-01-01"] * 40).is_null().all()


def test_one_persons_many_rows_keep_their_date():
    assert crowd(["1970-01-01"] * 40, ["Lee"] * 40).is_not_null().all()


def test_new_years_days_that_stand_for_a_year_are_kept():
    assert crowd([f"{year}-01-01" for year in range(1970, 1974)] * 20).is_not_null().all()
