"""A Spark DataFrame as a table, and its people where it has person numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.runtime.outputs import File
from bloomlink_owner.reading import ReadOptions, Table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.reading.sources.frames import frame_chunks, gathered
from bloomlink_owner.reading.sources.header_row import refuse_wide
from bloomlink_owner.reading.sources.parquet import from_arrow
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.table import MOST_SAMPLED
from bloomlink_owner.spark.courier import Courier
from bloomlink_owner.spark.source import SparkSource, placed

BUCKET_ROWS = 100_000


def open_spark_table(
    frame: DataFrame, secret_file: File, options: ReadOptions = DEFAULTS, name: str = "the frame"
) -> Table:
    """Recognise a frame's columns. Every executor must find the secret at the same path."""
    refuse_wide(len(columns := tuple(frame.columns)), name)
    if len(set(columns)) < len(columns):
        raise BloomlinkError(f"Two columns of {name} have the same name. Rename one.")
    like, chunks_of = Source(name, columns, lambda: iter(())), partial(placed, name, columns, _text)
    source = SparkSource(like, frame, chunks_of, Courier(Path(secret_file).absolute()))
    return SparkTable(Path(name).stem, source, options)


def _text(batches: Iterator[Any]) -> Iterator[pl.DataFrame]:
    for rows in gathered(map(from_arrow, batches)):
        yield from frame_chunks(rows)


@dataclass(frozen=True)
class _Sampled(Numbered):
    """All people are counted, but only enough are held to draw from."""

    count: int

    def __len__(self) -> int:
        return self.count


class SparkTable(Table):
    source: SparkSource

    def whole_people(self) -> tuple[SparkSource, Callable[[pl.DataFrame], Numbered] | None]:
        """A source whose every chunk has all its people's rows, and how to number a chunk."""
        if "person" not in self.roles:
            return self.source, None
        numbers, used = self.person_numbers, self._used

        def key(chunk: pl.DataFrame) -> pl.Series:
            return numbers(chunk).fill_null(chunk.hash_rows().cast(pl.String))

        source = self.source.grouped(key, 1 + self.rows // BUCKET_ROWS)
        return source, lambda chunk: Numbered.of([chunk], used, numbers)

    @remembered
    def numbered(self) -> Numbered | None:
        source, number = self.whole_people()
        if not number:
            return None
        # Twice a bucket's share, so that it is sure to include all who would be drawn.
        share = 2 * MOST_SAMPLED // (1 + self.rows // BUCKET_ROWS) + 100
        count, drawn = 0, []
        for people, some in source.mapped(lambda rows: (len(n := number(rows)), n.drawn(share))):
            drawn.append(some.with_columns(pl.col("person") + count))
            count += people
        return _Sampled(pl.concat(drawn), np.empty(0, np.int32), count)
