"""What a shape may change, and the columns that it works with."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from numpy.random import Generator

from bloomlink.synth.changes import Change
from bloomlink.synth.name_tables import NameTables

SHAPED_FIELDS = ("given", "family", "birth_date", "sex", "street", "postcode")
"""A shape can count on these, whichever fields the files show. Dates are YYYY-MM-DD."""

# No file shows a column whose name begins with an underscore, and none of these gets errors.
ENTITY = "_entity"
GROUP = "_group"
HOUSEHOLD = "_household"
ROLE = "_role"
MIDDLE = "_middle"
NUMBER = "_national_number"


@dataclass(frozen=True)
class Setting:
    tables: NameTables
    random: Generator
    errors: float
    """The multiple of the usual rates of error."""
    party: int = 0
    odd: bool = False
    """Whether this is the party that differs from the rest: b, or the only one."""

    def chance(self, rows: pl.DataFrame, share: float) -> pl.Expr:
        """True for each row with this probability."""
        return pl.lit(pl.Series(self.random.random(len(rows)) < share))

    def days(self, count: int, first: int, last: int) -> pl.Series:
        """Uniformly drawn dates from the start of one year to the end of another."""
        days = pl.date_range(pl.date(first, 1, 1), pl.date(last, 12, 31), eager=True)
        return days.gather(self.random.integers(len(days), size=count))


Step = Callable[[pl.DataFrame, Setting], pl.DataFrame]


def _unchanged(rows: pl.DataFrame, _setting: Setting) -> pl.DataFrame:
    return rows


@dataclass(frozen=True)
class Shape:
    """The steps run in this order. All but the first run on a batch of one party's people."""

    people: Step = _unchanged
    """Changes the true values of the whole population."""
    events: Step = _unchanged
    """Turns a row for each person into the rows that the party has, before errors."""
    errors: Step | None = None
    """In place of the usual errors."""
    export: Step = _unchanged
    """Changes how the party writes its rows."""
    group: str | None = None
    """What the truth calls the people that it marks."""


def marked(rows: pl.DataFrame, chosen: pl.Expr, group: str) -> pl.DataFrame:
    """Put the chosen people in a group, unless they are in another."""
    return rows.with_columns(pl.col(GROUP).fill_null(pl.when(chosen).then(pl.lit(group))))


def member(group: str) -> pl.Expr:
    return pl.col(GROUP).eq_missing(group)


def at_odd_party(change: Change) -> Step:
    return lambda rows, setting: change(rows, setting.random) if setting.odd else rows


def assigned(**columns: pl.Expr | pl.Series) -> Change:
    return lambda rows, _random: rows.with_columns(**columns)
