"""Telling what kind of source a user has named, and opening it."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.options import DEFAULTS, ReadOptions
from bloomlink_owner.reading.sources import frames
from bloomlink_owner.reading.sources.header_row import refuse_wide
from bloomlink_owner.reading.sources.parquet import open_parquet
from bloomlink_owner.reading.sources.record_rows import RecordRows
from bloomlink_owner.reading.sources.source import Source

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_source(source: Any, options: ReadOptions) -> Source:
    """A path, a Polars frame or a pandas frame."""
    if isinstance(source, str | os.PathLike):
        opened = _open_file(Path(source), options)
        opened.stem = Path(source).stem
    else:
        if isinstance(source, pl.LazyFrame):
            source = source.collect()
        elif not hasattr(source, "columns"):
            raise BloomlinkError("A table must be a path, a Polars frame or a pandas frame.")
        frame = source if isinstance(source, pl.DataFrame) else frames.from_pandas(source)
        opened = Source("the frame", tuple(frame.columns), lambda: frames.frame_chunks(frame))
    refuse_wide(len(opened.columns), opened.name)
    return opened


def read_raw(path: Path, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """A whole file as text under its own headers, with null for an empty cell."""
    source = open_source(path, options)
    empty = pl.DataFrame(schema={str(n): pl.String for n in range(len(source.columns))})
    frame = pl.concat([empty, *source.chunks()]).select(pl.all().replace("", None))
    frame.columns = list(source.columns)
    return frame


def _open_file(path: Path, options: ReadOptions) -> Source:
    if not path.is_file():
        fault = "is not a file" if path.exists() else "does not exist"
        raise BloomlinkError(f"{path} {fault}. Check the path.")
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return open_parquet(path)
    if start in _WORKBOOK_STARTS:
        from bloomlink_owner.reading.sources.workbooks import read_workbook

        sheet = read_workbook(path, options.sheet)
        records = RecordRows(tuple(sheet.columns), lambda: frames.frame_chunks(sheet))
        return Source(str(path), records.columns, records.chunks, records.remarks, "excel")
    from bloomlink_owner.reading.sources.delimited import DelimitedFile

    text = DelimitedFile(path, options.encoding)
    records = RecordRows(text.columns, text.chunks)
    return Source(
        str(path), text.columns, records.chunks, lambda: text.remarks() + records.remarks()
    )
