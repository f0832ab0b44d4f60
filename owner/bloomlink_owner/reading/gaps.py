"""Telling a cell that says it has no value from one that cannot be read."""

import polars as pl

from bloomlink_owner.cleaning import dates
from bloomlink_owner.cleaning.distinct import CELL, by_distinct, in_steps
from bloomlink_owner.cleaning.text import unless
from bloomlink_owner.reading.cleaner import Cleaner

_FILLERS = r"^[0\W]+$|^[9\W]+$"
_UNKNOWN_SEX = "^[uin]$"


def says_nothing(cleaner: Cleaner, name: str, columns: list[int]) -> tuple[pl.Series, pl.Series]:
    """A field's cells, and whether each is a gap or a placeholder for one."""
    cells = cleaner.unmarked[:, columns]
    text = cells.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    # A whole name need not have a middle, nor an address a unit.
    if name not in cleaner.roles and name in ("middle", "unit", "postcode", "place", "region"):
        return text, pl.repeat(True, len(text), eager=True)
    fillers = f"{_FILLERS}|{_UNKNOWN_SEX}" if name == "sex" else _FILLERS
    said = pl.DataFrame([in_steps(cell, unless(CELL, fillers)).alias(cell.name) for cell in cells])
    silent = said.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if name == "birth_date":
        style = cleaner.conventions.date_style
        silent |= by_distinct(text, lambda days: dates.date_digits(days, style))[:, 0].is_not_null()
    return text, silent
