"""Cells on their way into a table that a person may open."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

import polars as pl

from bloomlink_common.arrays import Bytes

_FORMULA = r"^[\t\r\n]|^[\s\u200b\ufeff]*[=+\-@＝＋－＠]"
_NUMBER = r"^[+-]?([0-9]+([.,][0-9]+)*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?$"


def column_names(given: Sequence[str] | str, known: Sequence[str]) -> list[str]:
    """The columns that an option names. Commas separate them, except within a known name."""
    entries = [given] if isinstance(given, str) else given
    names = (
        name for entry in entries for name in ([entry] if entry in known else entry.split(","))
    )
    return [name.strip() for name in names if name.strip()]


def hexadecimal(rows: Bytes) -> pl.Series:
    """One string for each row of bytes."""
    return pl.Series(rows).cast(pl.List(pl.UInt8)).cast(pl.Binary).bin.encode("hex")


def write_csv(file: BinaryIO, header: Sequence[str], chunks: Iterable[pl.DataFrame]) -> None:
    """Write text cells, with an apostrophe before any that a spreadsheet would run."""
    cell = pl.all().cast(pl.String).replace("", None)
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)  # -5 is no formula
    as_text = pl.when(runs).then("'" + cell).otherwise(cell).name.keep()
    for chunk in chain([pl.DataFrame([list(header)]).transpose()], chunks):
        numbered = pl.DataFrame({str(place): column for place, column in enumerate(chunk)})
        numbered.select(as_text).write_csv(file, include_header=False)
