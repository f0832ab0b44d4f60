"""Parquet files."""

import re
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import polars as pl

from bloomlink_owner.reading.sources import frames
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.header_row import refuse_long
from bloomlink_owner.reading.sources.source import Source

_NOUN = "Parquet file"
_MOST_DIGITS = 38
"""Of a decimal that Polars can read."""


def open_parquet(file: File) -> Source:
    scan = pl.scan_parquet(file.seekable(), glob=False)
    try:
        with file.parsing(_NOUN, pl.exceptions.PolarsError):
            schema = scan.collect_schema()
    except pl.exceptions.PanicException:  # a time zone such as +05:30
        return _through_arrow(file)
    wide = [
        name
        for name, dtype in schema.items()
        if isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > _MOST_DIGITS
    ]
    if wide and find_spec("pyarrow"):
        return _through_arrow(file)
    remarks = [f"Column {name} is left out: its type needs the extra `readers`." for name in wide]
    columns = tuple(name for name in schema if name not in wide)
    chunks = partial(_chunks, scan.select(pl.selectors.by_name(columns)), file)
    return Source(file.name, columns, chunks, remarks.copy)


def _chunks(scan: pl.LazyFrame, file: File) -> Iterator[pl.DataFrame]:
    with file.parsing(_NOUN, pl.exceptions.PolarsError):
        rows = scan.select(pl.len()).collect().item()
        refuse_long(rows, file.name)
        for start in range(0, rows, frames.CHUNK_ROWS):
            yield from frames.frame_chunks(scan.slice(start, frames.CHUNK_ROWS).collect())


def from_arrow(batch: Any) -> pl.DataFrame:
    """Arrow turns the types that Polars lacks into text: wide decimals, and zones like +05:30."""
    lacked = [re.search(r"^decimal256|tz=[+-]", str(column.type)) for column in batch.columns]
    cells = [c.cast("string") if text else c for c, text in zip(batch.columns, lacked, strict=True)]
    return pl.DataFrame(batch.from_arrays(cells, batch.schema.names))


def _through_arrow(file: File) -> Source:
    arrow, parquet = library("pyarrow", file), library("pyarrow.parquet", file)
    errors = arrow.ArrowException, OSError

    def chunks() -> Iterator[pl.DataFrame]:
        with file.parsing(_NOUN, *errors), parquet.ParquetFile(file.seekable()) as stored:
            for batch in stored.iter_batches(frames.CHUNK_ROWS):
                yield from frames.frame_chunks(from_arrow(batch))

    with file.parsing(_NOUN, *errors):
        return Source(file.name, tuple(parquet.read_schema(file.seekable()).names), chunks)
