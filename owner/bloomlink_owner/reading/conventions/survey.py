"""One pass over a whole file, to learn what no single row can tell."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from bloomlink_common.study.vocabulary import DATES, Kind
from bloomlink_owner.cleaning import codes, streets
from bloomlink_owner.cleaning.addresses import PARTS, divide_address
from bloomlink_owner.cleaning.distinct import distinct, in_steps
from bloomlink_owner.cleaning.text import GAPS_OR_NAMES
from bloomlink_owner.reading.cleaner import DATE_PARTS, role_cells
from bloomlink_owner.reading.columns.roles import Roles, kind_of
from bloomlink_owner.reading.conventions import placeholders
from bloomlink_owner.reading.repeats import repeated, short_hashes
from bloomlink_owner.reading.sources.source import Source

_NAMELESS = ("birth_date", "birth_year", "sex", "street", "postcode", "place", "phone", "email")
_MARKS = [*GAPS_OR_NAMES, *map(str.upper, GAPS_OR_NAMES), "NaN", "NaT"]
_COMMON_MARK = 0.01
"""No large file has this share of people named NA or NULL."""
_NO_NAME = r"(?i)^\W*(fnu|nfn|unk|n/a|x{3})?\W*$"
_UNKNOWN_GIVEN = ["FNU", "Fnu", "fnu", "NFN"]
_UNIT_SHARE = 0.01
_ONE_BEARER = 0.8
"""A stand-in name has at least this share of the rows with its last word; John Smith has not."""


@dataclass(frozen=True)
class Survey:
    rows: int
    counts: dict[str, pl.DataFrame]
    """For dates and sex, each distinct combination of their columns and its `count`."""
    repeated: dict[str, pl.Series]
    """For phones, emails, identifiers and person numbers, the `short_hashes` that many have."""
    gap_marks: tuple[str, ...]
    repeated_names: pl.Series
    """The `short_hashes` of whole names that many rows have, and whose last word few others do."""
    several: tuple[str, ...]
    """As in `Conventions`."""


def name_cells(chunk: pl.DataFrame, roles: Roles) -> tuple[pl.Series, pl.Series]:
    """Each row's name as it is written, and its last part."""
    if "name" in roles:
        whole = role_cells(chunk, roles, "name")
        return whole, whole.str.extract(r"(\S+)\s*$")
    given, family = (role_cells(chunk, roles, role) for role in ("given", "family"))
    return pl.DataFrame({"given": given, "family": family}).to_struct(), family


def count_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Each distinct row and its `count`."""
    if rows.dtypes != [pl.String]:
        return rows.group_by(pl.all()).len("count")
    cells, places = distinct(rows.to_series())  # three times as fast
    return cells.to_frame().with_columns(count=np.bincount(places).astype(np.uint32))


def add_counts(so_far: pl.DataFrame | None, counts: pl.DataFrame) -> pl.DataFrame:
    if so_far is None:
        return counts
    return pl.concat([so_far, counts]).group_by(counts.columns[:-1]).sum()


@dataclass(frozen=True)
class _Part:
    """What one chunk adds to a survey."""

    rows: int
    counts: dict[str, pl.DataFrame]
    hashes: dict[str, pl.Series]
    marks: Counter[tuple[str, str]]
    names: pl.DataFrame
    several: set[str]


def _survey_chunk(roles: Roles, chunk: pl.DataFrame) -> _Part:
    counted = {
        **{kind.value: roles.get(kind, []) for kind in (Kind.SEX, *DATES)},
        "birth_date": roles.get("birth_date") or [n for p in DATE_PARTS for n in roles.get(p, ())],
    }
    counts = {name: count_rows(chunk[:, columns]) for name, columns in counted.items() if columns}
    hashes, marks = {}, Counter[tuple[str, str]]()
    several = {"given"} if _lacks_a_given_name(chunk, roles) else set()
    for role, positions in roles.items():
        cells = chunk.to_series(positions[0])
        for mark, count in cells.filter(cells.is_in(_MARKS)).value_counts().iter_rows():
            marks[role, mark] = count
        if kind_of(role) in placeholders.KINDS and role not in counted:
            cells = role_cells(chunk, roles, role)
            hashes[role] = short_hashes(cells.filter(cells != ""))
        if (kind := kind_of(role)) in (Kind.PHONE, Kind.EMAIL):
            several.update(role for _ in codes.later_entries(cells, kind))
    whole, last = name_cells(chunk, roles)
    names = pl.DataFrame({"whole": short_hashes(whole), "last": short_hashes(last)})
    if "person" in roles:
        names = names.with_columns(person=short_hashes(role_cells(chunk, roles, "person")))
    return _Part(chunk.height, counts, hashes, marks, names.filter(last != ""), several)


def _lacks_a_given_name(chunk: pl.DataFrame, roles: Roles) -> bool:
    if "name" in roles:
        return role_cells(chunk, roles, "name").str.contains_any(_UNKNOWN_GIVEN).any()
    if not {"given", "family"} <= roles.keys():
        return False
    given = role_cells(chunk, roles, "given")
    short = given.filter(given.str.len_bytes() <= 3)
    return given.has_nulls() or short.str.contains(_NO_NAME).any()


def survey(source: Source, roles: Roles) -> Survey:
    rows, counts, marks = 0, dict[str, pl.DataFrame](), Counter[tuple[str, str]]()
    hashes: dict[str, list[pl.Series]] = {}
    names, several = [], set[str]()
    for part in source.mapped(partial(_survey_chunk, roles)):
        rows += part.rows
        marks += part.marks
        names.append(part.names)
        several |= part.several
        counts = {name: add_counts(counts.get(name), more) for name, more in part.counts.items()}
        for role, more_hashes in part.hashes.items():
            hashes.setdefault(role, []).append(more_hashes)
    many = placeholders.MANY_PEOPLE
    suspects = {role: repeated(pl.concat(found), many) for role, found in hashes.items()}
    named = pl.concat(names)
    if "person" in roles:
        suspects["person"] = _numbers_of_many_names(named)
    gap_marks, repeated_names = (
        _gap_marks(marks, rows),
        _repeated_names(named.select("whole", "last")),
    )
    return Survey(rows, counts, suspects, gap_marks, repeated_names, tuple(sorted(several)))


def _numbers_of_many_names(names: pl.DataFrame) -> pl.Series:
    """A frequent patient has many spellings too, but far fewer than rows."""
    often = repeated(names["person"], placeholders.MANY_PEOPLE)
    pairs = names.filter(pl.col("person").is_in(often.implode())).select("person", "last")
    counts = count_rows(pairs).group_by("person")
    varied = (pl.len() >= placeholders.MANY_PEOPLE) & (3 * pl.max("count") < pl.sum("count"))
    return counts.agg(varied=varied).filter("varied")["person"]


def _gap_marks(marks: Counter[tuple[str, str]], rows: int) -> tuple[str, ...]:
    """The marks that stand where no name can, or are too common for a name."""
    found = []
    for mark in _MARKS:
        counts = {role: count for (role, each), count in marks.items() if each == mark}
        nameless = sum(counts.pop(role, 0) for role in _NAMELESS)
        most = max(counts.values(), default=0)
        # One stray mark outweighs one person of that name, but no more.
        if nameless > (most > 1) or most > max(4, _COMMON_MARK * rows):
            found.append(mark)
    return tuple(found)


def _repeated_names(names: pl.DataFrame) -> pl.Series:
    often = repeated(names["whole"], placeholders.MANY_PEOPLE)
    if often.is_empty():
        return often
    counts = count_rows(names.filter(pl.col("whole").is_in(often.implode())))
    bearers = names["last"].value_counts(name="bearers")
    counts = counts.join(bearers, on="last")
    return counts.filter(pl.col("count") >= _ONE_BEARER * pl.col("bearers"))["whole"]


def address_contents(sample: pl.DataFrame, roles: Roles) -> tuple[str, ...]:
    """The fields that the address column holds besides the street."""
    lines = in_steps(role_cells(sample, roles, "street")).drop_nulls()
    if lines.is_empty():
        return ()
    found = []
    # Parsing is slow to set up, so first see whether the lines are long enough to need it.
    if 2 * lines.str.contains(r"[,;\n^]|(\S+ +){4}|\d{4}$").sum() > len(lines):
        parts = divide_address(lines)
        found = [part for part in PARTS if 2 * parts[part].count() > len(lines)]
    if streets.divide_line(lines)["unit"].count() > _UNIT_SHARE * len(lines):
        found.append("unit")
    return tuple(found)
