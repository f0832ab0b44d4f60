"""One pass over a whole file, to learn what no single row can tell."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from bloomlink_owner.cleaning import sex, streets
from bloomlink_owner.cleaning.addresses import divide_address
from bloomlink_owner.cleaning.distinct import in_steps
from bloomlink_owner.cleaning.text import GAPS_OR_NAMES
from bloomlink_owner.reading.fields import role_cells
from bloomlink_owner.reading.roles import Roles
from bloomlink_owner.reading.sources import Source

_COUNTED = ("birth_date", "sex")
_NAMELESS = ("birth_date", "birth_year", "sex", "street", "postcode", "place", "phone", "email")
_MARKS = [spell(word) for word in GAPS_OR_NAMES for spell in (str.lower, str.upper)] + [
    "NaN",
    "NaT",
]
_COMMON_MARK = 0.01
"""No file has this share of people named NA or NULL."""
_UNIT_SHARE = 0.01


@dataclass(frozen=True)
class Survey:
    rows: int
    counts: dict[str, pl.DataFrame]
    """For birth dates and sex, each distinct `cell` and its `count`."""
    gap_marks: tuple[str, ...]


def tally(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The sum of some tables of `cell` and `count`."""
    return pl.concat(counts).group_by("cell").agg(pl.col("count").sum())


def count_cells(cells: pl.Series) -> pl.DataFrame:
    return cells.drop_nulls().rename("cell").value_counts()


def survey(source: Source, roles: Roles) -> Survey:
    rows = 0
    counts: dict[str, pl.DataFrame] = {}
    marks: dict[tuple[str, str], int] = {}
    for chunk in source.chunks():
        rows += chunk.height
        for role in roles.keys() & _COUNTED:
            found = count_cells(role_cells(chunk, roles, role))
            counts[role] = tally([counts[role], found]) if role in counts else found
        for role, positions in roles.items():
            cells = chunk.to_series(positions[0])
            for mark, count in count_cells(cells.filter(cells.is_in(_MARKS))).iter_rows():
                marks[role, mark] = marks.get((role, mark), 0) + count
    gap_marks = {
        mark
        for (role, mark), count in marks.items()
        if role in _NAMELESS or count > max(2, _COMMON_MARK * rows)
    }
    return Survey(rows, counts, tuple(sorted(gap_marks)))


def address_contents(sample: pl.DataFrame, roles: Roles) -> tuple[str, ...]:
    """The fields that the address column holds besides the street."""
    lines = in_steps(role_cells(sample, roles, "street")).drop_nulls()
    if lines.is_empty():
        return ()
    found = []
    # Parsing is slow to set up, and only an address with commas or many words can hold a town.
    if 2 * lines.str.contains(r"[,;\n]|(\S+ +){4}").sum() > len(lines):
        parts = divide_address(lines)
        found = [
            part for part in ("postcode", "place", "region") if 2 * parts[part].count() > len(lines)
        ]
    if streets.divide_line(lines)["unit"].count() > _UNIT_SHARE * len(lines):
        found.append("unit")
    return tuple(found)


def sex_codes(found: Survey, roles: Roles) -> dict[str, str]:
    if "sex" in roles:
        return sex.sex_codes(found.counts["sex"])
    return sex.flag_codes("m" if "is_male" in roles else "f")
