"""A party's own numbers for people."""

import polars as pl
import pytest

from bloomlink_common.study.schema import Names
from bloomlink_owner.check.faults import check
from bloomlink_owner.check.report import check_report
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.cleaner import Cleaner
from tests.owner.reading.tables import surnames

NAMES = surnames(120)


def admissions(number=lambda person: 5000 + person, header="mrn", each=2):
    """Sixty people, who live in pairs."""
    return pl.DataFrame(
        {
            header: str(number(n)),
            "given": NAMES[n],
            "family": NAMES[60 + n // 2],
            "dob": f"{1930 + n}-{1 + n % 12:02}-{1 + 7 * n % 28:02}",
        }
        for n in [*range(60)] * each
    )


def numbers(frame, **options):
    table = open_table(frame, ReadOptions(**options))
    chunk, conventions = next(table.source.chunks()), table.conventions(table.fields)
    return Cleaner(chunk, table.roles, conventions, Names.SPLIT).person().to_list()


@pytest.mark.parametrize("header", ["MRN", "patient_id", "Prontuário", "Chart #", "cd_paciente"])
def test_a_number_that_keeps_to_one_person_is_recognised(header):
    frame = admissions(header=header)
    assert numbers(frame) == frame[header].to_list()


@pytest.mark.parametrize("style", ["%m/%d/%Y", "%d%m%Y", "%Y", "days"])
def test_the_style_of_the_dates_does_not_matter(style):
    def is_recognised(frame):
        day = pl.col("dob").str.to_date()
        written = (day.cast(int) + 25569).cast(str) if style == "days" else day.dt.strftime(style)
        return "person" in open_table(frame.with_columns(written)).roles

    assert is_recognised(admissions())
    assert not is_recognised(admissions(lambda person: 5000 + person % 50))


@pytest.mark.parametrize(
    "frame",
    [
        admissions(each=1),
        admissions(lambda person: 5000 + person // 2),
        admissions(lambda person: 5000 + person // 2, each=9),
        admissions(lambda person: 5000 + person % 50),
        admissions(lambda person: 5000 + person // 2).with_columns(dob=pl.lit("2022-03-25")),
        admissions().drop("given", "dob"),
        *(admissions(header=h) for h in ("claim_id", "mother_mrn", "patient_id_household", "ssn")),
    ],
)
def test_no_other_number_is(frame):
    assert "person" not in open_table(frame).roles


def test_a_number_is_changed_only_where_that_is_safe():
    cells = [
        " １７ ",
        "17.0",
        "017",
        "aB-1",
        "0",
        "999999",
        "UNKNOWN",
        "-1",
        "1.2E+11",
        "***42",
        "",
    ]
    frame = pl.DataFrame({"key": cells, "given": "Ann"})
    assert numbers(frame, mapping={"key": "person"}) == ["17", "17", "017", "aB-1", *[None] * 7]


def test_a_number_that_many_people_have_is_a_placeholder():
    found = numbers(admissions(lambda person: 5000 + max(person, 39)), mapping={"mrn": "person"})
    assert found[:60] == [None] * 40 + [str(5000 + n) for n in range(40, 60)]


def test_the_check_names_the_rows_of_a_number_that_holds_two_people():
    def report(frame):
        return check_report(check(open_table(frame), None), show_values=False)

    slips = pl.DataFrame(
        [("5003", NAMES[61], NAMES[3], "1933-22-04")], admissions().schema, orient="row"
    )
    assert "two people" not in report(pl.concat([admissions(), slips]))
    mixed = report(admissions(lambda person: 5000 + (3 if person == 20 else person)))
    assert "two people, with different given names and birth dates: 1 (rows 4 and 21)" in mixed
    assert "5003" not in mixed
