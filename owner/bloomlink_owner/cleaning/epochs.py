"""Dates written as a count of days or seconds from a day zero."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

_DAY_SECONDS = 86_400
_FARTHEST_DAYS = 100_000
"""A larger count is no birth date, and may be too large for a date at all."""


@dataclass(frozen=True)
class Epoch:
    zero: datetime
    per_day: int
    signed: bool = True
    """Whether it has days before day one. A spreadsheet has none, and shows a gap as 0."""

    def moment(self, number: pl.Expr) -> pl.Expr:
        """The time that each number stands for, or null."""
        days = number / self.per_day
        usable = (days.abs() < _FARTHEST_DAYS) & ((number >= 1) | self.signed)
        seconds = (pl.when(usable).then(days) * _DAY_SECONDS).round().cast(pl.Int64)
        return pl.lit(self.zero) + pl.duration(seconds=seconds)

    def written_out(self, cell: pl.Expr) -> pl.Expr:
        """Each count as an ISO date or timestamp. Other cells stay as they are."""
        digits = r"^-?\d{1,5}([.,]\d+)?$" if self.per_day == 1 else r"^-?\d+([.,]\d+)?$"
        text = self.moment(as_number(cell)).dt.strftime("%F" if self.per_day == 1 else "%F %T")
        return pl.when(cell.str.contains(digits)).then(text).otherwise(cell)


def as_number(cell: pl.Expr) -> pl.Expr:
    return cell.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


EPOCHS = {
    "excel": Epoch(datetime(1899, 12, 30), 1, signed=False),
    "excel-1904": Epoch(datetime(1904, 1, 1), 1, signed=False),
    "sas": Epoch(datetime(1960, 1, 1), 1),  # Stata's too
    "unix": Epoch(datetime(1970, 1, 1), 1),  # R's too
    "sas-seconds": Epoch(datetime(1960, 1, 1), _DAY_SECONDS),
    "unix-seconds": Epoch(datetime(1970, 1, 1), _DAY_SECONDS),
    "unix-milliseconds": Epoch(datetime(1970, 1, 1), 1_000 * _DAY_SECONDS),
}
