"""Birth dates, in any usual spelling, as YYYYMMDD. An unknown month or day is 00."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR
from bloomlink_owner.cleaning.distinct import CELL, by_distinct, in_steps, prepared
from bloomlink_owner.cleaning.text import unless, whole_number

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = (
    "jan|ene|gen",
    "feb|fev",
    "mar|maer|mrz",
    "apr|abr|avr",
    "may|mai|mag",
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
_MISREAD = r"^[0-9/.-]*[ol|][0-9/.-]*$"
"""One letter where a scanner or a typist saw a digit."""
_PLACEHOLDERS = (
    "^(0000|0001|9999|8888)"
    "|^(17530101|18000101|18581117|18991230|18991231|19000100|19000101|19000000|11111111)$"
)
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_POSSIBLE_DAYS = date(1000, 1, 1), date(2099, 12, 31)


@dataclass(frozen=True)
class DateStyle:
    """How a column writes the dates that do not explain themselves."""

    separated: str = "dmy"
    """The order in 03/04/1985 and 03/04/85."""
    compact: str = "ymd"
    """The order in 19850403 and 850403."""
    serial: bool = False
    """Whether a small number counts days, as in a spreadsheet."""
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


def date_parts(cells: pl.Series) -> pl.DataFrame:
    """What each cell holds, before any order is assumed.

    `plain` is a date that explains itself, `a`, `b` and `c` are three separated numbers, and
    `number` is a lone one.
    """
    bare = CELL.str.replace(_TIME, "").str.replace(_WEEKDAY, "").str.strip_chars("'\"= z")
    mended = CELL.str.replace_many(["o", "l", "|"], ["0", "1", "1"])
    numbers = pl.col("numbers").struct
    a, b, c = (numbers.field(name) for name in "abc")
    pair = pl.col("pair").struct
    first, second = pair.field("first"), pair.field("second")
    named = (
        pl.when(first.str.len_bytes() == 4)
        .then(_digits(first, pl.col("month"), second))
        .otherwise(_digits(second, pl.col("month"), first))
    )
    return (
        prepared(cells)
        .select(whole_number(bare))
        .select(pl.when(CELL.str.contains(_MISREAD)).then(mended).otherwise(CELL))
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
                CELL.str.extract(r"^(\d{4}-\d\d)$").str.replace("-", "") + "00",
            ),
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


def _lone_number(style: DateStyle) -> pl.Expr:
    number = pl.col("number")
    days = pl.when(number.str.len_bytes() <= 5).then(number.cast(pl.Int32)).replace(0, None)
    if not style.serial:
        return pl.when(days.is_between(1800, 2100)).then(number.str.tail(4) + "0000")
    return (pl.lit(_SPREADSHEET_DAY_ZERO) + pl.duration(days=days)).dt.strftime("%Y%m%d")


def _kept(digits: pl.Expr) -> pl.Expr:
    return unless(digits.str.extract(r"^(\d{8})$"), _PLACEHOLDERS)


def date_digits(cells: pl.Series, style: DateStyle) -> pl.DataFrame:
    """Each date as CELL, placeholders included."""
    digits = pl.coalesce(
        "plain", separated_date(style.separated), compact_date(style.compact), _lone_number(style)
    )
    return date_parts(cells).select(cell=digits).select(cell=with_century(CELL, style.pivot_year))


def birth_date(cells: pl.Series, style: DateStyle) -> pl.Series:
    """An impossible date keeps its digits: it is usually one slip away from the true one."""
    return by_distinct(cells, lambda days: date_digits(days, style).select(_kept(CELL))).to_series()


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
