"""The first stage: each upload is validated and copied, and its rows are dealt by their digests."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Integers, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Batch, Upload, open_encoded
from bloomlink_common.formats.frames import HANDLE_BYTES
from bloomlink_common.spark.sharing import require_shared
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.spark.folder import Folder
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.records.compatibility import check_distinct
from bloomlink_linker.records.nodes import row_digests
from bloomlink_linker.records.parties import Party
from bloomlink_linker.records.uploads import check_headers

DEALT = np.dtype([("digest", np.uint64), ("row", np.int32), ("place", np.int32)])
"""A row, and its place in the array `uploaded`."""

_RUN_BYTES = 1 << 18
"""The rows of a shard lie together in runs of about this size, so that it reads no others."""


@dataclass(frozen=True)
class Uploads:
    """Rows are numbered party after party, in the order of the uploads."""

    paths: tuple[Path, ...]
    parties: tuple[Party, ...]
    rows: tuple[int, ...]
    width: int

    @classmethod
    def checked(cls, paths: Mapping[str, Path], study: Study) -> "Uploads":
        with ExitStack() as stack:
            uploads = [(path, stack.enter_context(open_encoded(path))) for path in paths.values()]
            check_headers(uploads, study)
        headers = [upload.header for _, upload in uploads]
        parties = (Party(name, h.no_duplicates) for name, h in zip(paths, headers, strict=True))
        whole = tuple(path.resolve() for path in paths.values())
        return cls(whole, tuple(parties), tuple(header.rows for header in headers), study.width)

    @property
    def starts(self) -> list[int]:
        """Each party's first row, and then the number of rows."""
        return [0, *accumulate(self.rows)]


def read_uploads(tasks: Tasks, uploads: Uploads, shards: int) -> Words:
    """Write `uploaded`, `handles` and `dealt-PARTY`. Return each party's sum of digests."""
    rows = uploads.starts[-1]
    tasks.folder.reserve("uploaded", np.uint64, rows, uploads.width)
    tasks.folder.reserve("handles", np.uint8, rows, HANDLE_BYTES)
    work = partial(_read, tasks.folder, uploads, shards)
    read = tasks.each("Reading the encoded files", work, range(len(uploads.paths)))
    digests: dict[str, bytes] = {}
    for path, (sha256, _) in zip(uploads.paths, read, strict=True):
        check_distinct(str(path), sha256, digests)
        digests[str(path)] = sha256
    return np.array([total for _, total in read], np.uint64)


def _read(folder: Folder, uploads: Uploads, shards: int, party: int) -> tuple[bytes, int]:
    path, rows, first = uploads.paths[party], uploads.rows[party], uploads.starts[party]
    dealt, start = np.empty(rows, DEALT), 0
    require_shared(path)
    with open_encoded(path) as upload:
        if (upload.header.rows, upload.header.width) != (rows, uploads.width):
            raise BloomlinkError(f"{path} changed while Spark was starting. Link again.")
        for batch in _large_batches(upload, shards * _RUN_BYTES):
            digest = row_digests(batch.words)
            order = np.argsort(_shard_of(digest, shards), kind="stable")
            part = dealt[start : start + len(order)]
            part["digest"], part["row"] = digest[order], first + start + order
            folder.fill("uploaded", first + start, [batch.words.take(order, axis=0)])
            folder.fill("handles", first + start, [batch.handles])
            start += len(order)
    dealt["place"] = np.arange(first, first + start)
    folder.send(f"dealt-{party}", dealt, _shard_of(dealt["digest"], shards), shards)
    return upload.sha256, int(dealt["digest"].sum())


def _shard_of(digest: Words, shards: int) -> Integers:
    """Shards are ranges of digests, so that their nodes follow one another as in `as_nodes`."""
    return (digest >> np.uint64(32)).astype(np.int64) * shards >> 32


def _large_batches(upload: Upload, size: int) -> Iterator[Batch]:
    held: list[Batch] = []
    rows = written = 0
    for batch in upload.batches():
        held.append(batch)
        rows += len(batch.words)
        if 8 * upload.header.width * (rows - written) >= size or rows == upload.header.rows:
            handles = np.concatenate([part.handles for part in held])
            yield Batch(handles, np.concatenate([part.words for part in held]))
            held, written = [], rows
