"""Telling a cell that says it has no value from one that cannot be read."""

import polars as pl

from bloomlink_common.study.vocabulary import DATES
from bloomlink_owner.cleaning import dates
from bloomlink_owner.cleaning.codes import NO_MAILBOX
from bloomlink_owner.cleaning.distinct import CELL, by_distinct, in_steps
from bloomlink_owner.cleaning.text import unless
from bloomlink_owner.reading.cleaner import Cleaner

_FILLERS = r"^[0\W]+$|^[9\W]+$"
_IN_NAMES = ("suffix", "birth_order")
_OWN_FILLERS = {
    "sex": "^([uin]|ni|un)$",
    "email": NO_MAILBOX,
    "birth_order": "^(88|single|singleton|unic[oa]|no?)$",
    "suffix": ".",
}


def says_nothing(cleaner: Cleaner, name: str, columns: list[int]) -> tuple[pl.Series, pl.Series]:
    """A field's cells, and whether each is a gap or a placeholder for one."""
    cells = cleaner.unmarked[:, columns]
    text = cells.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
    # A whole name need not have a middle, nor an address a unit.
    named = name == "sex" and cleaner.roles.keys().isdisjoint(("sex", "is_male", "is_female"))
    if named or (
        name not in cleaner.roles
        and name in ("middle", "unit", "postcode", "place", "region", *_IN_NAMES)
    ):
        return text, pl.repeat(True, len(text), eager=True)
    fillers = "|".join((_FILLERS, _OWN_FILLERS.get(name, _FILLERS)))
    said = pl.DataFrame([in_steps(cell, unless(CELL, fillers)).alias(cell.name) for cell in cells])
    silent = said.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if name in ("given", "family", "mother", "father"):
        silent |= text.str.contains(r"\p{L}").fill_null(False)  # a title, or Baby Girl
    elif name == "street":
        silent |= cleaner.with_placeholders("unit").is_not_null()  # a post box
    elif name in DATES:
        style = cleaner.conventions.date_style
        silent |= by_distinct(text, lambda days: dates.date_digits(days, style))[:, 0].is_not_null()
    return text, silent
