"""Deciding how a whole column writes its dates: their order, their day zero and their zone."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR
from bloomlink_owner.cleaning import dates
from bloomlink_owner.cleaning.dates import ORDERS, DateStyle
from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.epochs import EPOCHS, as_number
from bloomlink_owner.cleaning.strays import is_stray
from bloomlink_owner.cleaning.text import whole_number

_MAJORITY = 4
"""How many times more rows must fit only the chosen order than only a rival."""
_LEAST_EVIDENCE = 0.05
"""Rows that rule a rival out, for each row that it would read differently. Fewer may be typos."""
_ONE_ROW_DECIDES = 5
"""Three dates in five show their order, so one that does so among more than these is a typo."""
_NEARLY_ALL = 0.9
_OPTIONS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH_OF_YEAR = r"^(19|20)\d\d(0[1-9]|1[0-2])"
_OLDEST_YEARS = 130
_OUTLIERS = 0.01
"""The share of a column's counts that may fall outside any lifetime under the right epoch."""
_ZONE_MINUTES = 120
"""Summer time and changes of law move one place's midnight by no more than this."""
_NOON, _DAY_MINUTES = 12 * 60, 24 * 60


@dataclass(frozen=True)
class DateColumn:
    """A column of birth dates, and what its owner has said about it."""

    counts: pl.DataFrame
    """Each distinct `cell` and its `count`."""
    header: str
    file: str
    order: str | None = None
    epoch: str | None = None
    time_zone: str | None = None
    usual_epoch: str | None = None
    """The day zero of the program that wrote the file."""

    def ambiguous(self, reason: str) -> BloomlinkError:
        return BloomlinkError(f"{self.file}, column {self.header} is ambiguous: {reason}.")


def date_style(column: DateColumn, pivot_year: int) -> DateStyle:
    epoch = column.epoch or _epoch(column, pivot_year)
    parts = dates.date_parts(column.counts["cell"], epoch).with_columns(column.counts["count"])
    six = pl.col("number").str.len_bytes() == 6
    months = _rows(parts, six & pl.col("number").str.contains(_MONTH_OF_YEAR))
    year_month = months > _NEARLY_ALL * _rows(parts, six) and not (
        column.order or _order_in(column.header)
    )
    days = parts.filter(~(six.fill_null(False) & year_month))
    separated = column.order or _order(days, dates.separated_date, column)
    compact = _order(days, dates.compact_date, column)
    eastern = not column.time_zone and _has_eastern_midnights(parts, column)
    remarks = []
    if separated and parts["a"].count():
        remarks.append(f"Dates were read with the {_OPTIONS[separated]}.")
    if epoch:
        remarks.append(f"Numbers were read as {epoch} dates; --date-epoch overrides that.")
    if eastern:
        remarks.append(
            "Birth dates were taken for local midnights written in UTC, and moved to the next day. "
            "--time-zone UTC keeps them as written."
        )
    if short := _rows(days, pl.col("short_year") | six):
        remarks.append(_short_years(short, pivot_year))
    return DateStyle(
        separated, compact, year_month, epoch, column.time_zone, eastern, pivot_year, tuple(remarks)
    )


def year_style(counts: pl.DataFrame, pivot_year: int) -> DateStyle:
    """The style of a date in several columns, from each `cell` of the year's and its `count`."""
    short = _rows(counts, CELL.str.contains(r"^\s*\d\d(\.0+)?\s*$"))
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
    patterns = {"dmy": "(dd|tt|jj|gg)mm(yy|aa|jj)", "mdy": "mmddyy", "ymd": "(yy|aa)mm(dd|jj)"}
    return next((order for order in ORDERS if re.search(patterns[order], letters)), None)


def _rows(frame: pl.DataFrame, condition: pl.Expr) -> int:
    return int(frame.select(pl.col("count").filter(condition).sum()).item())


def _order(parts: pl.DataFrame, read: Callable[[str], pl.Expr], column: DateColumn) -> str | None:
    """The order that beats both others. Stray cells that show none have none."""
    readings = parts.select("count", **{order: read(order) for order in ORDERS})
    readings = readings.filter(pl.any_horizontal(pl.col(*ORDERS).is_not_null()))
    if readings.is_empty():
        return "ymd"
    readings = readings.with_columns(
        dates.with_century(pl.col(order), DEFAULT_PIVOT_YEAR).alias(order) for order in ORDERS
    ).with_columns(pl.when(dates.is_possible(pl.col(order))).then(order) for order in ORDERS)
    best = max(reversed(ORDERS), key=lambda order: _rows(readings, pl.col(order).is_not_null()))
    rivals = [order for order in ORDERS if order != best and not _beats(readings, best, order)]
    if not rivals:
        return best
    if stated := column.order or _order_in(column.header):
        return stated
    at_stake, total = int(readings["count"].sum()), int(parts["count"].sum())
    if is_stray(at_stake, total) and total > _ONE_ROW_DECIDES:
        return None
    options = " or ".join(
        f"--date-order {order} ({_OPTIONS[order]})" for order in ORDERS if order in (best, *rivals)
    )
    raise column.ambiguous(
        f"its dates do not agree on which number is the day and which the month. Pass {options}"
    )


def _beats(readings: pl.DataFrame, best: str, rival: str) -> bool:
    ours, theirs = pl.col(best), pl.col(rival)
    support = _rows(readings, ours.is_not_null() & theirs.is_null())
    against = _rows(readings, ours.is_null() & theirs.is_not_null())
    at_stake = _rows(readings, ours != theirs)
    enough = support >= _LEAST_EVIDENCE * at_stake and (support > 1 or at_stake <= _ONE_ROW_DECIDES)
    return enough and support >= _MAJORITY * against


def _epoch(column: DateColumn, pivot_year: int) -> str | None:
    """What a column's numbers count from: the one epoch that puts them within a lifetime."""
    cells = column.counts.with_columns(cell=in_steps(column.counts["cell"], whole_number(CELL)))
    cells = cells.drop_nulls().with_columns(number=as_number(CELL))
    number = pl.col("number")
    # Five digits may also be a date of six that lost its zero, and four may be a year.
    days = number.is_between(2101, 60_000) | number.is_between(-60_000, -10)
    days &= ~CELL.str.contains(r"^\d{6}")
    others = number.is_between(1800, 2100) | CELL.str.contains(r"^\d{6}$")
    seconds = (number.abs() >= 1e8) & ~CELL.str.contains(_MONTH_OF_YEAR + "[0-3]")
    total = int(cells["count"].sum())
    if 2 * _rows(cells, seconds) > total:
        counts, names = cells.filter(seconds), [n for n in EPOCHS if EPOCHS[n].per_day > 1]
    elif _rows(cells, days) <= _rows(cells, others):
        return None
    elif column.usual_epoch or 2 * _rows(cells, days) <= total:
        return column.usual_epoch or "excel"  # a spreadsheet turned some of the dates into numbers
    else:
        counts, names = cells.filter(days), ["excel", "sas", "unix"]
    fitting = [name for name in names if _fits(counts, name, pivot_year)]
    if len(fitting) == 1:
        return fitting[0]
    options = " or ".join(f"--date-epoch {name}" for name in fitting or names)
    raise column.ambiguous(f"its numbers may count from several days. Pass {options}")


def _fits(counts: pl.DataFrame, name: str, pivot_year: int) -> bool:
    epoch, total = EPOCHS[name], int(counts["count"].sum())
    year = epoch.moment(pl.col("number")).dt.year()
    outside = total - _rows(counts, year.is_between(pivot_year - _OLDEST_YEARS, pivot_year))
    # Seconds that are read as milliseconds all fall within weeks of day zero.
    at_zero = _rows(counts, pl.col("number").abs() < 31 * epoch.per_day)
    return outside <= max(_OUTLIERS * total, total > _ONE_ROW_DECIDES) and 2 * at_zero < total


def _has_eastern_midnights(parts: pl.DataFrame, column: DateColumn) -> bool:
    """Whether the times are one place's midnights, and UTC puts some on the day before."""
    minutes = pl.col("minutes")
    times = parts.drop_nulls("minutes").group_by("minutes").agg(pl.col("count").sum())
    if times.is_empty():
        return False
    usual = times.sort("count", "minutes")["minutes"][-1]
    near = ((minutes - usual + _NOON) % _DAY_MINUTES - _NOON).abs() <= _ZONE_MINUTES
    total = int(times["count"].sum())
    if _rows(times, near & (minutes % 15 == 0)) < _NEARLY_ALL * total or usual % 15:
        return False
    if not any(is_stray(_rows(times, minutes == noon), total) for noon in (_NOON - 60, _NOON)):
        raise column.ambiguous(
            "its times may be noon in Europe or midnight in New Zealand, written in UTC. "
            "Pass --time-zone, such as Pacific/Auckland or UTC"
        )
    late = _rows(times, near & (minutes > _NOON))
    return late > _rows(times, minutes == _NOON)
