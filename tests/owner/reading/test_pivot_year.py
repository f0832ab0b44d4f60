from datetime import date

import polars as pl
import pytest

from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study_file import parse_study, study_text
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.reading import open_table
from tests.owner.encoding.examples import invent

SHORT = [
    {"dob": ["03/15/27", "12/25/26", "12/25/28"]},
    {"dob": ["15-Mar-27", "25 Dec 26", "25DEC28"]},
    {"DOB (yymmdd)": ["270315", "261225", "281225"]},
    {"birth year": ["27", "26", "28"], "birth month": ["3", "12", "12"]},
]


def set_clock(monkeypatch, day):
    class Stopped(date):
        @classmethod
        def today(cls):
            return day

    for module in ("cleaning.dates", "reading.conventions.pivot_year"):
        monkeypatch.setattr(f"bloomlink_owner.{module}.date", Stopped)


def years(columns, fields):
    cleaned = open_table(pl.DataFrame(columns)).cleaned(fields, Names.SPLIT)
    return cleaned["birth_date"].str.head(4).cast(int).to_list()


def drafted(monkeypatch, day, **choices):
    set_clock(monkeypatch, day)
    table = open_table(pl.DataFrame(invent(300)))
    study = draft_study(table, choices=Choices(study_id="1" * 32, **choices))
    return parse_study(study_text(study).encode(), "study.toml")


@pytest.mark.parametrize("today", [date(2027, 1, 2), date(2027, 7, 1), date(2040, 1, 1)])
def test_a_study_reads_short_years_alike_on_any_day(monkeypatch, today):
    study = drafted(monkeypatch, date(2027, 1, 2))
    set_clock(monkeypatch, today)
    for columns in SHORT:
        assert years(columns, study.fields) == [2027, 2026, 1928]
        assert years(columns, [Field(name="birth_date", kind="birth_date")]) == [1927, 2026, 1928]


def test_a_standing_study_leaves_room_for_later_births(monkeypatch):
    study = drafted(monkeypatch, date(2027, 1, 2), standing=True)
    assert years(SHORT[0], study.fields) == [2027, 2026, 2028]


def test_studies_with_other_pivots_have_other_digests(monkeypatch):
    first, second = (drafted(monkeypatch, date(year, 1, 2)) for year in (2027, 2028))
    assert first.digest != second.digest
    assert first.key_salt == second.key_salt


def test_the_order_of_dates_does_not_depend_on_the_clock(monkeypatch):
    set_clock(monkeypatch, date(2001, 1, 1))
    table = open_table(pl.DataFrame({"dob": ["03/24/2020", "03/04/2020"]}))
    assert table.cleaned(table.fields, Names.SPLIT)[:, 0].to_list() == ["20200324", "20200304"]
