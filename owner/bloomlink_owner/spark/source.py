"""A Spark DataFrame as a table. Its rows are read where they lie, with no shuffle and no cache."""

import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl
import pyarrow as pa

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_owner.reading import ReadOptions, Table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.reading.sources.frames import frame_chunks, gathered
from bloomlink_owner.reading.sources.header_row import refuse_long, refuse_wide
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.spark.courier import Courier
from bloomlink_owner.spark.parquet import TIME_ZONE

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Result = TypeVar("Result")

_OUTCOME = pa.schema([("sealed", pa.binary()), ("refusal", pa.string())])


def open_spark_table(
    frame: "DataFrame",
    secret_file: str | os.PathLike[str],
    options: ReadOptions = DEFAULTS,
    name: str = "the frame",
) -> Table:
    """Recognise a frame's columns. Every executor must find the secret at the same path."""
    refuse_wide(len(frame.columns), name)
    if len(set(frame.columns)) < len(frame.columns):
        raise BloomlinkError(f"Two columns of {name} have the same name. Rename one.")
    source = SparkSource(name, frame, Courier(Path(secret_file).absolute()))
    return Table(Path(name).stem, source, options)


class SparkSource(Source):
    def __init__(self, name: str, frame: "DataFrame", courier: Courier) -> None:
        super().__init__(name, tuple(frame.columns), self._first_chunk_only)
        self.frame, self.courier = frame, courier

    def mapped(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        with progress.bar(f"Reading {self.name} on Spark"):
            outcomes = self._outcomes(
                lambda chunks: ((c.height, work(c)) for c in chunks)
            ).collect()
        rows = 0
        for height, result in map(self._opened, outcomes):
            refuse_long(rows := rows + height, self.name)
            yield result

    def _first_chunk_only(self) -> Iterator[pl.DataFrame]:
        """Enough to recognise the columns."""
        first = self._outcomes(lambda chunks: islice(chunks, 1)).take(1)
        yield from map(self._opened, first)
        if first:
            raise BloomlinkError(f"{self.name} stays on Spark. Pass it to `encode_spark_table`.")

    def _outcomes(self, work: Callable[[Iterator[pl.DataFrame]], Iterable[Any]]) -> "DataFrame":
        zones = {column.name: column.metadata.get(TIME_ZONE) for column in self.frame.schema}
        order = self.courier.seal((f"A partition of {self.name}", self.columns, zones, work))
        task = partial(_run, self.courier, order)
        return self.frame.mapInArrow(task, "sealed binary, refusal string")

    def _opened(self, outcome: Any) -> Any:
        if outcome.refusal:
            raise BloomlinkError(outcome.refusal)
        return self.courier.open(bytes(outcome.sealed))


def _run(courier: Courier, order: bytes, batches: Iterator[Any]) -> Iterator[Any]:
    """On an executor. Spark logs what a task raises, and a library's message may quote a cell."""
    try:
        name, columns, zones, work = courier.open(order)
        for result in work(Source(name, columns, lambda: _chunks(batches, zones)).chunks()):
            yield pa.record_batch([[courier.seal(result)], [None]], _OUTCOME)
        return
    except BloomlinkError as error:
        refusal = str(error)
    except OSError as error:
        refusal = f"A Spark executor failed: {error}. Check permissions and free disk space."
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        refusal = f"A Spark task failed: {type(error).__name__} at {place.filename}:{place.lineno}."
    yield pa.record_batch([[None], [refusal]], _OUTCOME)


def _local(cells: Any, zone: str | None) -> Any:
    """Times in their own zone. Polars knows no zone such as +05:30, so those become text."""
    if not zone or not pa.types.is_timestamp(cells.type):
        return cells
    local = cells.cast(pa.timestamp(cells.type.unit, zone))
    return local.cast(pa.string()) if zone.startswith(("+", "-")) else local


def _chunks(batches: Iterator[Any], zones: dict[str, str | None]) -> Iterator[pl.DataFrame]:
    """Spark's small Arrow batches, gathered into chunks of text."""
    local = ([*map(_local, batch.columns, zones.values())] for batch in batches)
    for rows in gathered(pl.DataFrame(pa.record_batch(cells, names=[*zones])) for cells in local):
        yield from frame_chunks(rows)
