"""A result: one random cluster ID for each of a party's handles, on disk or on the wire."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import BATCH_BYTES, HANDLE_BYTES, RESULT
from bloomlink_common.v1.streams_pb2 import Closing, ResultBatch, ResultFrame, ResultHeader

FORMAT = 1
CLUSTER_ID_BYTES = 16


@dataclass(frozen=True)
class Result:
    run: int
    handles: Bytes
    """Shape (rows, 16), in the order of the upload."""
    cluster_ids: Bytes
    """Shape (rows, 16)."""
    standing: bool = False
    caution: str | None = None
    """Why the run is not reliable, if it is not."""


def result_frames(result: Result) -> Iterator[ResultFrame]:
    count = len(result.handles)
    step = BATCH_BYTES // (HANDLE_BYTES + CLUSTER_ID_BYTES)
    header = ResultHeader(
        format=FORMAT,
        run=result.run,
        rows=count,
        standing=result.standing,
        caution=result.caution or "",
    )
    yield ResultFrame(header=header)
    for start in range(0, count, step):
        rows = slice(start, start + step)
        handles, cluster_ids = result.handles[rows].tobytes(), result.cluster_ids[rows].tobytes()
        yield ResultFrame(batch=ResultBatch(handles=handles, cluster_ids=cluster_ids))
    yield ResultFrame(closing=_closing(result))


def parse_result(stream: Iterable[ResultFrame], source: str) -> Result:
    """The result in a whole stream. Errors call it `source`."""
    frames = iter(stream)
    first = next(frames, ResultFrame())
    if first.HasField("header") and first.header.format != FORMAT:
        raise BloomlinkError(
            f"{source} has format version {first.header.format}, and this release reads "
            f"version {FORMAT}. Use the same release of Bloomlink everywhere."
        )
    handles, cluster_ids = bytearray(), bytearray()
    while (frame := next(frames, ResultFrame())).HasField("batch"):
        handles += frame.batch.handles
        cluster_ids += frame.batch.cluster_ids
    rows = first.header.rows
    if (len(handles), len(cluster_ids)) == (rows * HANDLE_BYTES, rows * CLUSTER_ID_BYTES):
        result = Result(
            first.header.run,
            np.frombuffer(handles, np.uint8).reshape(rows, HANDLE_BYTES),
            np.frombuffer(cluster_ids, np.uint8).reshape(rows, CLUSTER_ID_BYTES),
            first.header.standing,
            "".join(filter(str.isprintable, first.header.caution)) or None,
        )
        if frame.closing == _closing(result) and next(frames, None) is None:
            return result
    raise RESULT.refusal(source, "is truncated or damaged")


def load_result(path: Path) -> Result:
    with path.open("rb") as file:
        return parse_result(RESULT.read(file, str(path)), str(path))


def _closing(result: Result) -> Closing:
    rows = len(result.handles)
    digest = hashlib.sha256(struct.pack("<3Q", FORMAT, result.run, rows))
    for column in (result.handles, result.cluster_ids):
        for start in range(0, rows, BATCH_BYTES):
            digest.update(column[start : start + BATCH_BYTES].tobytes())
    return Closing(rows=rows, sha256=digest.digest())
