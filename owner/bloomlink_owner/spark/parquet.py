"""Parquet files at a path or a URL. Executors read them with Arrow, as `owner encode` would."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import SparkSession

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import outputs
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.spark.storage import Place
from bloomlink_owner.reading import ReadOptions, Table
from bloomlink_owner.reading.conventions.parts import refuse_unlike_parts
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.reading.sources import frames
from bloomlink_owner.reading.sources.formats import is_hidden, with_partitions
from bloomlink_owner.reading.sources.lakehouse import refuse_lakehouse
from bloomlink_owner.reading.sources.parquet import from_arrow
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.sources.union import union
from bloomlink_owner.spark.courier import Courier
from bloomlink_owner.spark.source import SparkSource, placed
from bloomlink_owner.spark.table import SparkTable

TASK_ROWS = 400_000
_FOOTERS_AT_ONCE = 16


def parquet_source(location: outputs.File) -> tuple[Source, list[int]]:
    """The files of a folder, or one, as parts of a few row groups; and the rows of each part."""
    folder = Place.of(location)
    names = [""] if folder.stamp() else folder.files()
    refuse_lakehouse(folder.name, names)
    files = [name for name in names if not is_hidden(PurePosixPath(name))]
    found = [*chain(*in_threads(partial(_parts, folder), files, _FOOTERS_AT_ONCE))]
    if not found:
        raise BloomlinkError(f"{folder.name} holds no Parquet file with a row. Check the path.")
    whole = union(folder.name, [part for part, _ in found], [])
    whole.parts = whole.parts or [whole]
    return whole, [rows for _, rows in found]


def open_parquet_table(
    spark: SparkSession,
    files: tuple[Source, list[int]],
    secret_file: outputs.File,
    options: ReadOptions = DEFAULTS,
) -> Table:
    """`open_spark_table` for a `parquet_source`, which every executor must be able to read."""
    (whole, rows), tasks, room = files, list[list[Source]](), 0
    for part, own in zip(whole.parts, rows, strict=True):
        if room <= 0:
            tasks.append([])
            room = TASK_ROWS
        tasks[-1].append(part)
        room -= own
    frame = spark.range(0, len(tasks), 1, len(tasks))
    chunks_of = partial(placed, whole.name, whole.columns, partial(_read, tasks))
    source = SparkSource(whole, frame, chunks_of, Courier(Path(secret_file).absolute()))
    table = SparkTable(PurePosixPath(whole.name).stem, source, options)
    refuse_unlike_parts(whole, table.roles)
    return table


def _read(tasks: Sequence[Sequence[Source]], batches: Iterator[Any]) -> Iterator[pl.DataFrame]:
    numbers = [number for batch in batches for number in batch["id"].to_pylist()]
    return frames.gathered(chunk for n in numbers for part in tasks[n] for chunk in part.read())


def _parts(folder: Place, name: str) -> Iterator[tuple[Source, int]]:
    place, groups, rows, parts = folder / name if name else folder, [], 0, []
    with _opened(place) as file:
        for group in range(file.num_row_groups):
            groups.append(group)
            rows += file.metadata.row_group(group).num_rows
            if rows and (rows >= TASK_ROWS or group == file.num_row_groups - 1):
                columns = tuple(file.schema_arrow.names)
                part = Source(place.name, columns, partial(_chunks, place, groups))
                parts.append((with_partitions(part, PurePosixPath(name)), rows))
                groups, rows = [], 0
    return iter(parts)


def _chunks(place: Place, groups: list[int]) -> Iterator[pl.DataFrame]:
    with _opened(place) as file:
        for batch in file.iter_batches(frames.CHUNK_ROWS, groups):
            yield from frames.frame_chunks(from_arrow(batch))


@contextmanager
def _opened(place: Place) -> Iterator[Any]:
    with place.reached() as (system, path), system.open_input_file(path) as stream:
        try:
            # In nanoseconds, Spark's and Impala's oldest timestamps would overflow.
            yield parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        except pa.ArrowException:
            raise BloomlinkError(
                f"{place.name} is not a Parquet file, or is damaged, and Spark takes only those. "
                "Export it again, or leave out --engine."
            ) from None
