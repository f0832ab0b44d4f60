"""Birth dates, in any usual spelling, as YYYYMMDD. An unknown month or day is 00.

So a bare year is YYYY0000, and 1 January stays 0101 whether or not it stands for a year.
"""

from dataclasses import dataclass
from datetime import date

import polars as pl

from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR
from bloomlink_owner.cleaning.distinct import CELL, cached_by_cell, in_steps, prepared
from bloomlink_owner.cleaning.epochs import EPOCHS
from bloomlink_owner.cleaning.text import only_if, unless, whole_number

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = (
    "jan|ene|gen",
    "feb|fev",
    "mar|maer|mrz|maa|mrt",
    "apr|abr|avr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|aou",
    "sep|set",
    "oct|out|okt|ott",
    "nov",
    "dec|dez|dic",
)
_MONTH_NUMBERS = {
    start: f"{number:02}" for number, starts in enumerate(_MONTHS, 1) for start in starts.split("|")
}
_MONTH = f"({'|'.join(_MONTH_NUMBERS)})"
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+"
_TIME = r"[t\s,:_]+\d{1,2}:\d\d.*$"
_COMPACT_TIME = r"^(\d{8})t?(?:(\d\d)(\d\d)(\d\d)?(?:\.\d+)?)?(z|[+-]\d{4})?$"
"""HL7's and ISO's basic form: 19680716083000-0500."""
_YEAR_LAST = r"^(.* \d\d?) (\d\d?:\d\d\S*)( [a-z]\S*| [+-]\d{4})? (\d{4})$"
"""Java's and Unix's form: Jul 16 00:00:00 UTC 1968."""
_CLOCK = r"[t\s,:_](?<hour>\d\d?):(?<minute>\d\d)(?::\d\d(?:[.,]\d+)?)? ?(?<half>[ap]m)?"
_IN_UTC = r" ?(?:z|utc|gmt)? ?(?:[+-]00:?(?:00)?)?(?: \(.*\))?$"
"""What follows a time that is in UTC, or in no stated zone."""
_LATE_MINUTES = 10 * 60
"""No zone is more than 14 hours ahead of UTC, so no midnight falls earlier in the day before."""
_MISREAD = r"^[0-9/.-]*[ol|][0-9/.-]*$"
"""One letter where a scanner or a typist saw a digit."""
_PLACEHOLDERS = (
    "^(0000|0001|9999|8888)"
    "|^(17530101|18000101|18581117|18991230|18991231|19000100|19000101|19000000|11111111)$"
)
_POSSIBLE_DAYS = date(1300, 1, 1), date(2099, 12, 31)
"""No year as early as 1231 counts, since that is a month and a day read in the wrong order."""


@dataclass(frozen=True)
class DateStyle:
    """How a column writes the dates that do not explain themselves."""

    separated: str | None = "dmy"
    """The order in 03/04/1985 and 03/04/85. With none, such a date is a gap."""
    compact: str | None = "ymd"
    """The order in 19850403 and 850403."""
    year_month: bool = False
    """Whether six digits are YYYYMM."""
    epoch: str | None = None
    """What a lone number counts from, if it is a count."""
    time_zone: str | None = None
    """The zone whose dates are wanted, for times in UTC."""
    eastern_midnights: bool = False
    """Whether a late time in UTC is a local midnight, which belongs to the next day."""
    pivot_year: int = DEFAULT_PIVOT_YEAR
    """The latest year that two digits can mean."""
    remarks: tuple[str, ...] = ()
    """What the owner should know about these choices."""


def _month_number(text: pl.Expr) -> pl.Expr:
    return text.str.extract(_MONTH).replace_strict(_MONTH_NUMBERS, default=None)


def _digits(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """YYYYMMDD, or YYMMDD where the year has two digits."""
    return year + month.str.zfill(2) + day.str.zfill(2)


def with_century(digits: pl.Expr, pivot_year: int) -> pl.Expr:
    """YYMMDD as the YYYYMMDD in the hundred years that end with the pivot year."""
    century, year = divmod(pivot_year, 100)
    prefix = (
        pl.when(digits.str.len_bytes() != 6)
        .then(pl.lit(""))
        .when(digits.str.head(2) > f"{year:02}")
        .then(pl.lit(str(century - 1)))
        .otherwise(pl.lit(str(century)))
    )
    return prefix + digits


def _usual_timestamp(cell: pl.Expr) -> pl.Expr:
    """A timestamp with its date first, and colons in its time."""
    cell = only_if(r"^\d{8}[\dtz+-]", cell, lambda t: t.str.replace(_COMPACT_TIME, "$1 $2:$3$5"))
    return only_if(
        r" :|:.* \d{4}$",
        cell,
        lambda time: time.str.replace(r"^(\d{8}) :.*", "$1").str.replace(_YEAR_LAST, "$1 $4 $2$3"),
    )


def _utc_minutes(cell: pl.Expr) -> pl.Expr:
    clock = pl.when(cell.str.contains(":", literal=True)).then(cell)
    found = clock.str.extract_groups(_CLOCK + _IN_UTC).struct
    hour, half = found.field("hour").cast(pl.Int32), found.field("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    return 60 * hour + found.field("minute").cast(pl.Int32)


def date_parts(cells: pl.Series, epoch: str | None = None) -> pl.DataFrame:
    """What each cell holds, before any order is assumed.

    `plain` is a date that explains itself, `a`, `b` and `c` are three separated numbers, and
    `number` is a lone one. `minutes` is the time of day, unless that is known to be local.
    """
    bare = CELL.str.replace(_TIME, "").str.replace(_WEEKDAY, "").str.strip_chars("'\"= z")
    mended = CELL.str.replace_many(["o", "l", "|"], ["0", "1", "1"])
    numbers = pl.col("numbers").struct
    a, b, c = (numbers.field(name) for name in "abc")
    pair = pl.col("pair").struct
    first, second = pair.field("first"), pair.field("second")
    month = pl.coalesce("month", CELL.str.extract(r"\b(\d\d?)\b"))
    named = (
        pl.when(first.str.len_bytes() == 4)
        .then(_digits(first, pl.col("month"), second))
        .otherwise(_digits(second, pl.col("month"), first))
    )
    return (
        prepared(cells)
        .select(cell=EPOCHS[epoch].written_out(whole_number(CELL)) if epoch else whole_number(CELL))
        .select(cell=_usual_timestamp(CELL))
        .select(whole_number(bare), minutes=_utc_minutes(CELL))
        .with_columns(cell=pl.when(CELL.str.contains(_MISREAD)).then(mended).otherwise(CELL))
        .with_columns(
            numbers=CELL.str.extract_groups(
                r"^(?<a>\d{4}|\d\d?)(?:\W+|nian)(?<b>\d\d?)(?:\W+|yue)(?<c>\d{4}|\d\d?)(?:\.|ri)?$"
            ),
            pair=CELL.str.extract_groups(r"^\D*(?<first>\d{4}|\d\d?)\D+(?<second>\d{4}|\d\d?)$"),
            month=_month_number(CELL),
        )
        .select(
            plain=pl.coalesce(
                pl.when(a.str.len_bytes() == 4).then(_digits(a, b, c)),
                named,
                _digits(CELL.str.extract(r"^(?:[a-z]+|\d\d?)[ ,./-]+(\d{4})$"), month, pl.lit("0")),
                _digits(CELL.str.extract(r"^(\d{4})[/-]\d\d?$"), month, pl.lit("0")),
            ),
            minutes="minutes",
            a=pl.when(a.str.len_bytes() < 4).then(a),
            short_year=(c.is_not_null() | named.is_not_null()) & ~CELL.str.contains(r"\d{4}"),
            b=b,
            c=c,
            number=CELL.str.extract(r"^(\d{1,8})(?:\d{4}|\d{6}|\.\d+)?$"),
        )
        .collect(engine="in-memory")
    )


def separated_date(order: str) -> pl.Expr:
    """The date in the columns `a`, `b` and `c` of `date_parts`."""
    year, month, day = (pl.col("abc"[order.index(part)]) for part in "ymd")
    usable = (day.str.len_bytes() <= 2) & (year.str.len_bytes() >= 2)
    return pl.when(usable).then(_digits(year, month, day))


def compact_date(order: str) -> pl.Expr:
    """The date in the column `number` of `date_parts`, which may have lost a leading zero."""
    number = pl.col("number")

    def read(width: int) -> pl.Expr:
        digits = number.str.zfill(width)
        if order == "ymd":
            return _digits(digits.str.head(-4), digits.str.slice(-4, 2), digits.str.tail(2))
        month, day = (digits.str.slice(2 * order.index(part), 2) for part in "md")
        return _digits(digits.str.slice(4), month, day)

    length = number.str.len_bytes()
    lost_zero = (length == 7) & (order != "ymd")
    return pl.when((length == 8) | lost_zero).then(read(8)).when(length == 6).then(read(6))


def is_possible(digits: pl.Expr) -> pl.Expr:
    """Whether eight digits are a day on which someone can have been born."""
    day = digits.str.replace("0000$", "0101").str.replace("00$", "01")
    parsed = day.str.to_date("%Y%m%d", strict=False, cache=False)
    return parsed.is_between(*_POSSIBLE_DAYS).fill_null(False)


def _year_or_month(style: DateStyle) -> pl.Expr:
    number = pl.col("number")
    year = pl.when(number.cast(pl.Int32).is_between(1800, 2100) & (number.str.len_bytes() <= 5))
    month = pl.when(pl.lit(style.year_month) & (number.str.len_bytes() == 6)).then(number + "00")
    return pl.coalesce(year.then(number.str.tail(4) + "0000"), month)


def _local(digits: pl.Expr, style: DateStyle) -> pl.Expr:
    """The local date of each time in UTC. A bare midnight is a date, not a time."""
    minutes = pl.col("minutes")
    moment = digits.str.to_datetime("%Y%m%d", strict=False) + pl.duration(minutes=minutes)
    if style.time_zone:
        moment = moment.dt.replace_time_zone("UTC").dt.convert_time_zone(style.time_zone)
        moment = pl.when(minutes > 0).then(moment)
    elif style.eastern_midnights:
        moment = pl.when(minutes >= _LATE_MINUTES).then(moment + pl.duration(days=1))
    else:
        return digits
    return pl.coalesce(moment.dt.strftime("%Y%m%d"), digits)


def _kept(digits: pl.Expr) -> pl.Expr:
    return unless(digits.str.extract(r"^(\d{8})$"), _PLACEHOLDERS)


def date_digits(cells: pl.Series, style: DateStyle) -> pl.DataFrame:
    """Each date as CELL, placeholders included."""
    readings = [pl.col("plain"), _year_or_month(style)]
    readings += [separated_date(style.separated)] if style.separated else []
    readings += [compact_date(style.compact)] if style.compact else []
    return (
        date_parts(cells, style.epoch)
        .with_columns(cell=pl.coalesce(readings))
        .with_columns(cell=with_century(CELL, style.pivot_year))
        .select(cell=_local(CELL, style))
    )


@cached_by_cell
def birth_date(cells: pl.Series, style: DateStyle) -> pl.Series:
    """An impossible date keeps its digits: it is usually one slip away from the true one."""
    return date_digits(cells, style).select(_kept(CELL)).to_series()


def birth_date_from_parts(
    year: pl.Series, month: pl.Series, day: pl.Series, pivot_year: int
) -> pl.Series:
    number = whole_number(CELL).str.extract(r"^(\d\d?)$").replace("99", None)
    parts = pl.DataFrame(
        {
            "year": in_steps(year, whole_number(CELL).str.extract(r"^(\d{4}|\d\d)$")),
            "month": in_steps(month, pl.coalesce(number, _month_number(CELL))).fill_null("00"),
            "day": in_steps(day, number).fill_null("00"),
        }
    )
    digits = parts.select(cell=_digits(*map(pl.col, parts.columns)))
    return digits.select(cell=with_century(CELL, pivot_year)).select(_kept(CELL)).to_series()
