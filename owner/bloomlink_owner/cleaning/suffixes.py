"""A name's suffix as a generation: 1 for Sr or none, 2 for Jr, II or Filho, 3 for III or Neto."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.text import spellings

FIRST = "1"
"""A father seldom writes Sr, so he is the same with it and without."""
_GENERATIONS = spellings(
    "1 sr snr senior i 1st, 2 jr jnr junior ii 2nd filho filha sobrinho, 3 iii 3rd neto neta,"
    "4 iv 4th bisneto, 5 v 5th"
)
_SHORT, _ALSO_NAMES = "jr|jnr|sr|snr|ii|iii|iv|2nd|3rd|4th", "junior|filho|filha|neto|neta|sobrinho"
HINTS = f"{_SHORT}|{_ALSO_NAMES}".replace("junior", "nior").split("|")
"""What a quick search of every row looks for."""
_IN_A_NAME = (
    rf"[a-z].*[ ,^]({_SHORT})\.?(?:$|[ ,^])",
    rf"[a-z][ ,]+[a-z].*[ ,]({_ALSO_NAMES})\.?$",
    rf"^[^,]+ ({_ALSO_NAMES})\.? *,",
)
"""Junior is also a given name and Neto a family name, so these count only after another."""


def generation(cells: pl.Series) -> pl.Series:
    """From a column of suffixes, which may also hold degrees."""
    word = CELL.str.replace_all(".", "", literal=True).str.extract(
        rf"\b({'|'.join(_GENERATIONS)}|[1-5])\b"
    )
    return in_steps(cells, word.replace(_GENERATIONS))


def generation_in(names: pl.Series) -> pl.Series:
    """From whole names."""
    suffix = pl.coalesce(CELL.str.extract(pattern) for pattern in _IN_A_NAME)
    return in_steps(names, suffix.replace(_GENERATIONS), name=True)
