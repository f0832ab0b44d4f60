"""From the survey of a file to its conventions: its order of dates, its codes and its placeholders."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from bloomlink_common.study.schema import Names
from bloomlink_owner.cleaning import dates, sex
from bloomlink_owner.cleaning.date_style import date_style, year_style
from bloomlink_owner.cleaning.dates import DateStyle
from bloomlink_owner.reading.cleaner import Cleaner, Conventions, role_cells
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions import placeholders
from bloomlink_owner.reading.conventions.survey import Survey
from bloomlink_owner.reading.repeats import short_hashes
from bloomlink_owner.reading.sources.source import Source


def infer_conventions(
    source: Source,
    roles: Roles,
    found: Survey,
    in_address: tuple[str, ...],
    date_order: str | None,
    pivot_year: int,
) -> Conventions:
    def counts(role: str) -> pl.DataFrame:
        rows = found.counts[role]
        return rows.select("count", cell=role_cells(rows, roles, role))

    style, birth_dates = DateStyle(), None
    if "birth_date" in roles:
        header = source.columns[roles["birth_date"][0]]
        days = counts("birth_date")
        style = date_style(days, date_order, pivot_year, header, source.name)
        cells = days["cell"].drop_nulls().unique()
        birth_dates = cells, dates.birth_date(cells, style)
    elif "birth_year" in roles:
        years = found.counts["birth_date"]
        style = year_style(
            years.select("count", cell=role_cells(years, roles, "birth_year")), pivot_year
        )
    if "sex" in roles:
        codes = sex.sex_codes(counts("sex"))
    else:
        codes = sex.flag_codes("m" if "is_male" in roles else "f")
    conventions = Conventions(style, codes, found.gap_marks, in_address, birth_dates=birth_dates)
    return replace(conventions, placeholders=_placeholders(source, roles, found, conventions))


def convention_remarks(conventions: Conventions, found: Survey) -> list[str]:
    """What the owner should know about choices that were made for the whole file."""
    remarks = list(conventions.date_style.remarks)
    if "sex" in found.counts and "1" not in conventions.sex_codes:
        remarks.append(
            "Sex is not used: 0 and 1 may mean either. "
            "Pass --map COLUMN=is_male if 1 means male, or else --map COLUMN=is_female."
        )
    remarks += [
        f"Values of {name} taken as missing, because too many people share them: {len(values)}."
        for name, values in conventions.placeholders.items()
    ]
    return remarks


def _placeholders(
    source: Source, roles: Roles, found: Survey, conventions: Conventions
) -> dict[str, pl.Series]:
    """Counts point to suspects; only if there are any is the file read again, to check them."""
    names = [str(n) for role in ("name", "given", "family") for n in roles.get(role, ())]

    def clean(rows: pl.DataFrame, name: str) -> pl.Series:
        return Cleaner(rows, roles, conventions, Names.SPLIT).field(name)

    def confirmed(name: str, rows: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
        def people(chunk: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
            suspects = chunk.filter(rows(chunk))
            return clean(suspects, name), suspects.select(names or pl.all())

        return placeholders.shared_by_many(source.mapped(people))

    values = {}
    for name, hashes in found.repeated.items():
        if len(hashes):
            values[name] = confirmed(name, partial(_has_hash, roles, name, hashes))
    counts = found.counts.get("birth_date")
    if counts is not None and roles.keys() & {"birth_date", "birth_year"}:
        days = counts.select("count", cell=clean(counts, "birth_date")).group_by("cell").sum()
        if len(suspects := placeholders.outstanding_dates(days)):
            values["birth_date"] = confirmed(
                "birth_date", lambda chunk: clean(chunk, "birth_date").is_in(suspects.implode())
            )
    return {name: shared for name, shared in values.items() if len(shared)}


def _has_hash(roles: Roles, role: str, hashes: pl.Series, chunk: pl.DataFrame) -> pl.Series:
    return short_hashes(role_cells(chunk, roles, role)).is_in(hashes.implode())
