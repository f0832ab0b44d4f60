"""Rows on a cluster as a source. Whatever Spark moves or stores of them is sealed."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby, islice
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, functions

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_owner.reading.sources.header_row import refuse_long
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.spark.courier import Courier

Result = TypeVar("Result")
Chunks = Iterator[pl.DataFrame]

PLACE = "place"
"""A column that rises with the rows' order."""
_SCHEMA = "bucket int, sealed binary, last boolean, refusal string"
_ARROW = pa.schema({"bucket": "int32", "sealed": "binary", "last": "bool", "refusal": "string"})
_FRAGMENT_BYTES, _FRAGMENTS_AT_ONCE = 1 << 22, 8
"""A sealed value travels in fragments, so that no JVM needs room for a large one."""


class SparkSource(Source):
    """`chunks_of` runs on executors, and turns a partition's Arrow batches into chunks."""

    def __init__(
        self, like: Source, frame: DataFrame, chunks_of: Callable[[Any], Chunks], courier: Courier
    ) -> None:
        super().__init__(like.name, like.columns, self._first_only, like.remarks, parts=like.parts)
        self.frame, self.courier, self._chunks_of = frame, courier, chunks_of

    def mapped(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """In the rows' order. The driver takes a few results at a time."""
        return self.streamed(lambda chunk: work(chunk.drop(PLACE)))

    def streamed(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """`mapped`, over chunks that have the column PLACE."""
        sent = self._sent(lambda chunks: ((0, (chunk.height, work(chunk))) for chunk in chunks))
        sent = sent.withColumn(PLACE, functions.monotonically_increasing_id())
        try:
            with progress.bar(f"Reading {self.name} on Spark"):
                groups = 1 + sent.persist(StorageLevel.DISK_ONLY).count() // _FRAGMENTS_AT_ONCE
                ordered = sent.repartitionByRange(groups, PLACE).sortWithinPartitions(PLACE)
                rows, fragments = 0, (row.asDict() for row in ordered.toLocalIterator())
                for _, (height, result) in _opened(self.courier, fragments):
                    refuse_long(rows := rows + height, self.name)
                    yield result
        finally:
            with suppress(Py4JError):  # the session may have ended first
                sent.unpersist()

    def grouped(self, key: Callable[[pl.DataFrame], pl.Series], buckets: int) -> "SparkSource":
        """The same rows in so many chunks, such that those with one key are in the same."""

        def deal(chunks: Chunks) -> Iterator[tuple[int, bytes]]:
            for chunk in chunks:
                bucket = (key(chunk.drop(PLACE)).hash() % buckets).alias("bucket")
                for (number,), rows in chunk.group_by(bucket):
                    yield int(number), rows.write_ipc(None, compression="lz4").getvalue()

        def gather(courier: Courier, batches: Any) -> Chunks:
            fragments = (row for batch in batches for row in batch.to_pylist())
            for _, parts in groupby(_opened(courier, fragments), lambda part: part[0]):
                yield pl.concat(pl.read_ipc(content) for _, content in parts)

        sent = self._sent(deal).withColumn(PLACE, functions.monotonically_increasing_id())
        frame = sent.repartition(buckets, "bucket").sortWithinPartitions("bucket", PLACE)
        return SparkSource(self, frame, partial(gather, self.courier), self.courier)

    def _first_only(self) -> Chunks:
        """Enough to recognise the columns."""
        sent = self._sent(lambda chunks: ((0, chunk) for chunk in islice(chunks, 1)), whole=True)
        for _, chunk in _opened(self.courier, (row.asDict() for row in sent.take(1))):
            yield chunk.drop(PLACE)
            raise BloomlinkError(f"{self.name} stays on Spark. Pass it to `encode_spark_table`.")

    def _sent(self, work: Callable[[Chunks], Any], *, whole: bool = False) -> DataFrame:
        order = self.courier.seal((self._chunks_of, work))
        size = 2**31 if whole else _FRAGMENT_BYTES
        return self.frame.mapInArrow(partial(_run, self.courier, order, size), _SCHEMA)


def placed(
    name: str, columns: tuple[str, ...], read: Callable[[Any], Chunks], batches: Any
) -> Chunks:
    """On an executor: a partition's chunks of text, checked as any source's and with PLACE."""
    start = TaskContext.get().partitionId() << 32
    for chunk in Source(f"A partition of {name}", columns, partial(read, batches)).chunks():
        yield chunk.with_columns(pl.int_range(start, start := start + chunk.height).alias(PLACE))


def _run(courier: Courier, order: bytes, size: int, batches: Iterator[Any]) -> Iterator[Any]:
    """On an executor. Spark logs what a task raises, and a library's message may quote a cell."""
    try:
        chunks_of, work = courier.open(order)
        for bucket, value in work(chunks_of(batches)):
            sealed = courier.seal(value)
            for start in range(0, len(sealed), size):
                cells = bucket, sealed[start : start + size], start + size >= len(sealed), None
                yield pa.record_batch([[cell] for cell in cells], _ARROW)
        return
    except BloomlinkError as error:
        refusal = str(error)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        refusal = f"A Spark task failed: {type(error).__name__} at {place.filename}:{place.lineno}."
    yield pa.record_batch([[0], [None], [True], [refusal]], _ARROW)


def _opened(courier: Courier, fragments: Iterable[dict[str, Any]]) -> Iterator[tuple[int, Any]]:
    sealed = bytearray()
    for fragment in fragments:
        if fragment["refusal"]:
            raise BloomlinkError(fragment["refusal"])
        sealed += fragment["sealed"]
        if fragment["last"]:
            yield fragment["bucket"], courier.open(bytes(sealed))
            sealed.clear()
