"""Typed columns, from Parquet or a data frame, as the text that a CSV file would hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.header_row import refuse_long

CHUNK_ROWS = 200_000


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
    return (_as_text(chunk) for chunk in frame.iter_slices(CHUNK_ROWS))


def parquet_columns(path: Path) -> tuple[str, ...]:
    try:
        return tuple(pl.scan_parquet(path, glob=False).collect_schema())
    except pl.exceptions.PolarsError:
        raise _damaged(path) from None


def parquet_chunks(path: Path) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(path, glob=False)
    try:
        rows = scan.select(pl.len()).collect().item()
        refuse_long(rows, str(path))
        for start in range(0, rows, CHUNK_ROWS):
            yield _as_text(scan.slice(start, CHUNK_ROWS).collect())
    except pl.exceptions.PolarsError:
        raise _damaged(path) from None


def _damaged(path: Path) -> BloomlinkError:
    return BloomlinkError(f"{path} is a damaged Parquet file. Export it again.")


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([_column_as_text(column) for column in frame])


def _column_as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        texts = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, texts, pl.String)
    if column.dtype == pl.Binary:
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return column.bin.encode("hex")
    return column.cast(pl.String)
