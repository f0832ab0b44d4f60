"""Deciding, for a whole column, which number of a date is the day."""

import re
from collections.abc import Callable

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR
from bloomlink_owner.cleaning import dates
from bloomlink_owner.cleaning.dates import ORDERS, DateStyle

_MAJORITY = 4
"""How many times more rows must fit only the chosen order than only a rival."""
_LEAST_EVIDENCE = 0.05
"""Rows that rule a rival out, for each row that it would read differently. Fewer may be typos."""
_OPTIONS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def date_style(
    counts: pl.DataFrame, stated: str | None, pivot_year: int, header: str, file: str
) -> DateStyle:
    """The style of a column, from each distinct `cell` and its `count`."""
    parts = dates.date_parts(counts["cell"]).with_columns(counts["count"])
    where, fallback = f"{file}, column {header}", stated or _order_in(header)
    separated = stated or _order(parts, dates.separated_date, fallback, where)
    compact = _order(parts, dates.compact_date, fallback, where)
    length = pl.col("number").str.len_bytes()
    days = pl.when(length <= 5).then(pl.col("number").cast(pl.Int64))
    # Five digits may also be a date of six that lost its zero, and four may be a year.
    serials = _rows(parts, days.is_between(2101, 60_000))
    others = _rows(parts, days.is_between(1800, 2100) | (length == 6))
    remarks = []
    if parts["a"].count():
        remarks.append(f"Dates were read with the {_OPTIONS[separated]}.")
    if short := _rows(parts, pl.col("short_year") | (length == 6)):
        remarks.append(_short_years(short, pivot_year))
    return DateStyle(separated, compact, serials > others, pivot_year, tuple(remarks))


def year_style(counts: pl.DataFrame, pivot_year: int) -> DateStyle:
    """The style of a date in several columns, from each `cell` of the year's and its `count`."""
    short = _rows(counts, pl.col("cell").str.contains(r"^\s*\d\d(\.0+)?\s*$"))
    remarks = (_short_years(short, pivot_year),) if short else ()
    return DateStyle(pivot_year=pivot_year, remarks=remarks)


def _short_years(rows: int, pivot_year: int) -> str:
    return (
        f"Birth years of two digits: {rows:,}. The century is ambiguous, so each was read as "
        f"{pivot_year - 99} to {pivot_year}. Export four digits if anyone was born outside that."
    )


def _order_in(header: str) -> str | None:
    """The order that a header such as "DOB (dd/mm/yyyy)" states."""
    letters = re.sub("[^a-z]", "", header.lower())
    patterns = {"dmy": "(dd|tt|jj)mm(yy|aa|jj)", "mdy": "mmddyy", "ymd": "(yy|aa)mm(dd|jj)"}
    return next((order for order in ORDERS if re.search(patterns[order], letters)), None)


def _rows(frame: pl.DataFrame, condition: pl.Expr) -> int:
    return int(frame.select(pl.col("count").filter(condition).sum()).item())


def _order(
    parts: pl.DataFrame, read: Callable[[str], pl.Expr], stated: str | None, where: str
) -> str:
    readings = parts.select("count", **{order: read(order) for order in ORDERS})
    readings = readings.filter(pl.any_horizontal(pl.col(*ORDERS).is_not_null()))
    if readings.is_empty():
        return "ymd"
    readings = readings.with_columns(
        dates.with_century(pl.col(order), DEFAULT_PIVOT_YEAR).alias(order) for order in ORDERS
    ).with_columns(pl.when(dates.is_possible(pl.col(order))).then(order) for order in ORDERS)
    # Of orders that fit equally well, one that puts births after 1850 is the likelier.
    fits = {order: _rows(readings, pl.col(order) >= "1850") for order in reversed(ORDERS)}
    best = max(fits, key=lambda order: (_rows(readings, pl.col(order).is_not_null()), fits[order]))
    rivals = [
        order
        for order in ORDERS
        if order != best and (fits[order] or not fits[best]) and not _beats(readings, best, order)
    ]
    if not rivals:
        return best
    if stated:
        return stated
    options = " or ".join(
        f"--date-order {order} ({_OPTIONS[order]})" for order in ORDERS if order in (best, *rivals)
    )
    raise BloomlinkError(
        f"{where} is ambiguous: its dates do not agree on which number is the day and which the "
        f"month. Pass {options}."
    )


def _beats(readings: pl.DataFrame, best: str, rival: str) -> bool:
    ours, theirs = pl.col(best), pl.col(rival)
    support = _rows(readings, ours.is_not_null() & theirs.is_null())
    against = _rows(readings, ours.is_null() & theirs.is_not_null())
    at_stake = _rows(readings, ours != theirs)
    return support >= _MAJORITY * against and support >= _LEAST_EVIDENCE * at_stake
