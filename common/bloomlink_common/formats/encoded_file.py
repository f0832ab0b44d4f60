"""An encoded file: one party's upload stream on disk. docs/formats.md gives the layout."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from bloomlink_common.formats.frames import BATCH_BYTES, HANDLE_BYTES, UPLOAD
from bloomlink_common.formats.upload_rules import Batch, Upload, Validator, format_of
from bloomlink_common.v1.streams_pb2 import Revision, UploadBatch, UploadFrame, UploadHeader

if TYPE_CHECKING:
    from bloomlink_common.study.schema import Study

__all__ = ["Batch", "Upload", "UploadHeader", "new_header", "open_encoded", "write_encoded"]


def new_header(
    study: "Study",
    *,
    key_check: bytes,
    probe_digest: bytes,
    rows: int,
    variants: int = 0,
    no_duplicates: bool = False,
    revision: Revision | None = None,
) -> UploadHeader:
    header = UploadHeader(
        study_digest=study.digest,
        key_check=key_check,
        probe_digest=probe_digest,
        width=study.width,
        segment_bits=[segment.bits for segment in study.segments],
        rows=rows,
        no_duplicates=no_duplicates,
        revision=revision,
        variants=variants,
    )
    header.format = format_of(header)
    return header


def write_encoded(file: BinaryIO, header: UploadHeader, batches: Iterable[Batch]) -> None:
    """Write batches of any size. Rows that a linker would refuse are refused here."""
    UPLOAD.write(file, _frames(header, batches))


@contextmanager
def open_encoded(path: Path) -> Iterator[Upload]:
    """The file's upload: its header at once, and its batches validated as they are read."""
    with path.open("rb") as file:
        yield Upload(UPLOAD.read(file, str(path)), str(path))


def _frames(header: UploadHeader, batches: Iterable[Batch]) -> Iterator[UploadFrame]:
    validator = Validator(header, "The encoding")
    step = BATCH_BYTES // (HANDLE_BYTES + 8 * header.width)
    yield UploadFrame(header=header)
    for batch in batches:
        for start in range(0, len(batch.words), step):
            rows = slice(start, start + step)
            message = UploadBatch(
                handles=batch.handles[rows].tobytes(),
                words=batch.words[rows].astype("<u8", copy=False).tobytes(),
            )
            validator.batch(message)
            yield UploadFrame(batch=message)
    validator.close(validator.closing)
    yield UploadFrame(closing=validator.closing)
