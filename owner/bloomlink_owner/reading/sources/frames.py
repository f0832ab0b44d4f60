"""Typed columns, from a data frame or a typed file, as the text that a CSV file would hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError

CHUNK_ROWS = 200_000
_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64, date: pl.Date}
_GATHERED_BYTES = 32 << 20
_FARTHEST_DAYS = 3_000_000
"""From 1970 to just past the year 9999."""
_CODE_LIKE_SCALES = (3, 4)
"""Cleaning drops other runs of zeros after a point, but takes these for part of a code."""


def from_pandas(frame: Any) -> pl.DataFrame:
    """A pandas frame, whose columns may mix types. An index with a name is a column too."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise BloomlinkError("Two columns of the frame have the same name. Rename one.")
    columns = {}
    for name, column in frame.items():
        if column.dtype.kind == "f":
            numbers = column.to_numpy(dtype="float64", na_value=float("nan"))
            columns[str(name)] = pl.Series(numbers)
        else:
            cells = column.astype("string").to_numpy(dtype=object, na_value=None)
            columns[str(name)] = pl.Series(cells.tolist(), dtype=pl.String)
    return pl.DataFrame(columns)


def frame_chunks(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return (pl.DataFrame([*map(as_text, chunk)]) for chunk in frame.iter_slices(CHUNK_ROWS))


def gathered(pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small pieces joined into chunks. The first must be large enough to show the columns."""
    waiting: list[pl.DataFrame] = []
    rows = size = 0
    for piece in pieces:
        waiting.append(piece)
        rows, size = rows + piece.height, size + int(piece.estimated_size())
        if 2 * rows >= CHUNK_ROWS or size >= _GATHERED_BYTES:
            yield pl.concat(waiting, rechunk=True)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.datatypes.BaseExtension):
        return as_text(column.ext.storage())
    if dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.Decimal) and dtype.scale in _CODE_LIKE_SCALES:
        return column.cast(pl.String).str.replace(r"\.0+$", "")
    if dtype in (pl.Date, pl.Datetime):
        # Databases write "infinity" as a number that no calendar holds.
        days = column.cast(pl.Date, strict=False).to_physical().cast(pl.Int64)
        return column.set((days.abs() > _FARTHEST_DAYS).fill_null(True), None).cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Object, pl.Duration):
        texts = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, texts, pl.String)
    if dtype == pl.Binary:
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return column.bin.encode("hex")
    return column.cast(pl.String)


def typed_column(cells: Sequence[Any]) -> pl.Series:
    """Python values as a column. Mixed types, decimals and times become text, unchanged."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and (dtype := _TYPES.get(kinds.pop())):
        try:
            return pl.Series(cells, dtype=dtype)
        except (TypeError, OverflowError):  # an integer of over 64 bits
            pass
    return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)


def _text(cell: object) -> str:
    if isinstance(cell, Decimal | float):
        return re.sub(r"\.0+$", "", f"{cell:f}" if isinstance(cell, Decimal) else repr(cell))
    return bytes(cell).hex() if isinstance(cell, bytes | memoryview) else str(cell)
