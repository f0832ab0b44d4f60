"""What makes an upload well formed: one validator, with no I/O, for the file and the wire."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import HANDLE_BYTES, LINEAGE_BYTES, UPLOAD
from bloomlink_common.v1.streams_pb2 import Closing, UploadBatch, UploadFrame, UploadHeader

_ONES = np.uint64(2**64 - 1)
_MAX_DIGEST_BYTES = 64


@dataclass(frozen=True)
class Batch:
    handles: Bytes
    """Shape (rows, 16)."""
    words: Words
    """Shape (rows, width)."""


def format_of(header: UploadHeader) -> int:
    """The oldest version that can hold the upload."""
    return 2 if header.variants or header.revision.extended else 1


def rows_of_variants(rows: Bytes, variants: Bytes) -> Indexes:
    """From the handles of rows and of variants: each variant's row, or -1."""
    if not len(variants):
        return np.empty(0, np.int32)
    held, wanted = rows.view(np.uint64), variants.view(np.uint64)
    order = np.argsort(held[:, 0])
    found = order.take(np.searchsorted(held[order, 0], wanted[:, 0]), mode="clip")
    return np.where((held[found] == wanted).all(axis=1), found, -1).astype(np.int32)


def checked_handles(rows: Bytes, variants: Bytes, source: str, withdrawn: int = 0) -> Indexes:
    """`rows_of_variants`, unless the handles are faulty. The first rows may be `withdrawn`."""
    if _has_repeats(rows.view(np.uint64)):
        raise UPLOAD.refusal(source, "gives two rows the same handle")
    row = rows_of_variants(rows, variants) if len(rows) else np.full(len(variants), -1, np.int32)
    if (row < withdrawn).any():
        raise UPLOAD.refusal(source, "holds a variant of a row that it lacks")
    if (np.bincount(row) >= limits.MAX_VARIANTS).any():
        raise UPLOAD.refusal(source, f"holds more than {limits.MAX_VARIANTS} records for one row")
    return row


class Validator:
    """Checks one upload from its header to its closing. Errors call the upload `source`.

    Unless it `holds_handles` it needs no memory, and the caller must use `checked_handles`.
    """

    def __init__(self, header: UploadHeader, source: str, *, holds_handles: bool = True) -> None:
        self.header, self._holds_handles, self._records = header, holds_handles, 0
        self._source = source
        self._check_header()
        self._hash = hashlib.sha256(_canonical(header))
        self._handles = bytearray()
        self._spare = np.zeros(header.width, np.uint64)
        self._long: list[slice] = []
        start = 0
        for bits in header.segment_bits:
            stop = start + -(-bits // 64)
            self._spare[stop - 1] = 2**64 - 2 ** (bits % 64 or 64)
            if bits >= limits.MIN_UNSATURATED_BITS:
                self._long.append(slice(start, stop))
            start = stop

    @property
    def closing(self) -> Closing:
        """The closing that fits the batches so far."""
        return Closing(rows=self._records, sha256=self._hash.digest())

    def batch(self, message: UploadBatch) -> Batch:
        handles, content = message.handles, message.words
        rows, rest = divmod(len(handles), HANDLE_BYTES)
        if rest or not rows or len(content) != 8 * rows * self.header.width:
            raise self._refusal("holds a filter of the wrong length")
        if self._records + rows > self.header.rows + self.header.variants:
            raise self._refusal("holds more rows than its header says")
        words = np.frombuffer(content, "<u8").reshape(rows, -1)
        self._check_filters(words)
        self._hash.update(handles)
        self._hash.update(content)
        self._records += rows
        self._handles += handles * self._holds_handles
        return Batch(np.frombuffer(handles, np.uint8).reshape(rows, -1), words)

    def close(self, closing: Closing) -> None:
        expected, header = self.closing, self.header
        if not closing.rows == expected.rows == header.rows + header.variants:
            raise self._refusal("does not hold the number of rows that it says")
        if closing.sha256 != expected.sha256:
            raise self._refusal("is damaged: its SHA-256 does not match")
        handles = np.frombuffer(self._handles, np.uint8).reshape(-1, HANDLE_BYTES)
        rows, variants = np.split(handles, [header.rows])
        checked_handles(rows, variants, self._source, header.revision.withdrawn)

    def _check_header(self) -> None:
        header = self.header
        if header.format not in (1, 2):
            raise BloomlinkError(
                f"{self._source} has format version {header.format}, and this release reads "
                "versions 1 and 2. Use the same release of Bloomlink everywhere."
            )
        if not (header.rows or header.revision.partial) or header.rows > limits.MAX_ROWS:
            raise self._refusal(f"must hold from 1 to {limits.MAX_ROWS:,} rows")
        if not (
            0 < 64 * header.width <= limits.MAX_RECORD_BITS
            and all(bits >= limits.MIN_SEGMENT_BITS for bits in header.segment_bits)
            and header.width == sum(-(-bits // 64) for bits in header.segment_bits)
            and all(0 < len(digest) <= _MAX_DIGEST_BYTES for digest in _digests(header))
            and header.format == format_of(header)
            and header.variants <= header.rows * (limits.MAX_VARIANTS - 1)
            and header.revision.withdrawn + header.revision.extended
            <= header.rows * header.revision.partial
            and len(header.revision.lineage) == LINEAGE_BYTES * header.HasField("revision")
        ):
            raise self._refusal("is damaged: its header is malformed")

    def _check_filters(self, words: Words) -> None:
        if self._spare.any() and (np.bitwise_or.reduce(words) & self._spare).any():
            raise self._refusal("holds a filter with bits set past its end")
        for span in self._long:
            suspects = words[words[:, span.start] == _ONES, span]
            if ((suspects | self._spare[span]) == _ONES).all(axis=1).any():
                raise BloomlinkError(
                    f"{self._source} holds a filter of all ones, which would match every record. "
                    "Encode again, with a study of more bits or fewer hashes."
                )

    def _refusal(self, fault: str) -> BloomlinkError:
        return UPLOAD.refusal(self._source, fault)


class Upload:
    """A stream of frames, validated as it is read. Only a stream read to its end counts."""

    def __init__(
        self, frames: Iterable[UploadFrame], source: str, *, holds_handles: bool = True
    ) -> None:
        self._frames = iter(frames)
        self._source = source
        self._validator = Validator(
            self._next("header").header, source, holds_handles=holds_handles
        )
        self.header = self._validator.header

    @property
    def sha256(self) -> bytes:
        """Identifies the upload, once it has been read to its end."""
        return self._validator.closing.sha256

    def batches(self) -> Iterator[Batch]:
        return (batch for _, batch in self._body())

    def frames(self) -> Iterator[UploadFrame]:
        """The whole stream again. The closing comes only if all before it was valid."""
        yield UploadFrame(header=self.header)
        yield from (frame for frame, _ in self._body())
        yield UploadFrame(closing=self._validator.closing)

    def _body(self) -> Iterator[tuple[UploadFrame, Batch]]:
        while (frame := self._next("batch", "closing")).HasField("batch"):
            yield frame, self._validator.batch(frame.batch)
        self._validator.close(frame.closing)
        if next(self._frames, None) is not None:
            raise UPLOAD.refusal(self._source, "is damaged: it goes on after its closing")

    def _next(self, *parts: str) -> UploadFrame:
        frame = next(self._frames, None)
        if frame is None:
            raise UPLOAD.refusal(self._source, "is truncated")
        if frame.WhichOneof("part") not in parts:
            raise UPLOAD.refusal(self._source, "is damaged: its parts are out of order")
        frame.DiscardUnknownFields()
        return frame


def _digests(header: UploadHeader) -> tuple[bytes, ...]:
    return header.study_digest, header.key_check, header.probe_digest


def _canonical(header: UploadHeader) -> bytes:
    """The header as the SHA-256 covers it. Protobuf's own bytes are not canonical."""
    digests = _digests(header)
    numbers = (header.format, header.rows, header.no_duplicates, header.width, *map(len, digests))
    numbers += (len(header.segment_bits), *header.segment_bits)
    if (revision := header.revision).lineage:
        numbers += (revision.made, revision.partial, revision.withdrawn)
    if header.format > 1:
        numbers += (header.variants, revision.extended)
    return struct.pack(f"<{len(numbers)}Q", *numbers) + b"".join(digests) + revision.lineage


def _has_repeats(handles: Words) -> bool:
    """Shape (rows, 2). Random handles differ in their first halves, which sort quickly."""
    halves = np.sort(handles[:, 0])
    if (halves[1:] != halves[:-1]).all():
        return False
    ordered = handles[np.lexsort(handles.T)]
    return bool((ordered[1:] == ordered[:-1]).all(axis=1).any())
