"""A party's own numbers for people. They are compared only with each other, and never encoded."""

import polars as pl

from bloomlink_owner.cleaning.text import is_gap

_NOBODY = (
    r"^[0\W]*$|^-[19]+$|^\D*(0{3,}|9{4,}|1{6,})$|^(9{2,}\W)+9+$|^0*123456(7(890?)?|78)?$"
    r"|^(test|temp|tmp|new|pending|dummy|anon|anonymous|tba|nd|ni|x+)$|\*\*|xxx"
    r"|^\d([.,]\d{1,5})?e\+\d+$"
)
"""Fillers, masked numbers, and those that a spreadsheet has rounded."""


def person_number(cells: pl.Series) -> pl.Series:
    """Trimmed, and 2134.0 as 2134. Case, punctuation and leading zeros may tell people apart."""
    if (cells.str.len_bytes() != cells.str.len_chars()).any():
        cells = cells.str.normalize("NFKC")
    cell = pl.first()
    lower = cell.str.to_lowercase()
    nobody = is_gap(lower) | lower.str.contains(_NOBODY)
    point = cell.str.contains(r"^\d+\.0$")
    return (
        cells.to_frame()
        .lazy()
        .select(cell.str.strip_chars())
        .select(pl.when(point).then(cell.str.strip_suffix(".0")).otherwise(cell))
        .select(pl.when(~nobody).then(cell))
        .collect(engine="in-memory")
        .to_series()
    )
