"""The parties' encoded files, read into one matrix."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Upload, UploadHeader, open_encoded
from bloomlink_common.formats.frames import HANDLE_BYTES, UPLOAD
from bloomlink_common.formats.upload_rules import rows_of_variants
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.study.schema import Study
from bloomlink_linker.records.compatibility import check_agreement, check_distinct
from bloomlink_linker.records.parties import Party, Records


def load_uploads(
    paths: Mapping[str, Path],
    study: Study,
    spill: Path | None = None,
    threads: int | None = 1,
    *,
    changes: bool = False,
) -> tuple[Records, Bytes]:
    """The records of each party's file, party after party, and its rows' handles (rows, 16).

    Records too many to keep in memory are mapped from a nameless file in the folder `spill`.
    """
    with ExitStack() as stack:
        uploads = [(path, stack.enter_context(open_encoded(path))) for path in paths.values()]
        check_headers(uploads, study, changes=changes)
        counts = [upload.header.rows for _, upload in uploads]
        further = [upload.header.variants for _, upload in uploads]
        words = word_matrix(sum(counts) + sum(further), study.width, spill)
        handles = np.empty((len(words), HANDLE_BYTES), np.uint8)
        bounds = pairwise([0, *accumulate(counts + further)])
        spans = [slice(*pair) for pair in bounds]
        places = list(zip(spans[: len(uploads)], spans[len(uploads) :], strict=True))
        _fill(uploads, places, words, handles, threads)
    variants = [own.start + rows_of_variants(handles[own], handles[more]) for own, more in places]
    parties = tuple(
        Party(name, upload.header.no_duplicates)
        for name, (_, upload) in zip(paths, uploads, strict=True)
    )
    party = np.repeat(np.arange(len(parties), dtype=np.uint8), counts)
    records = Records(study, parties, words, party, variants=np.concatenate(variants))
    return records, handles[: len(party)]


def check_headers(
    uploads: Sequence[tuple[Path | str, Upload]], study: Study, *, changes: bool = False
) -> None:
    """All that can be refused before any memory is taken."""
    if not 0 < len(uploads) <= limits.MAX_PARTIES:
        raise BloomlinkError(f"A linkage takes from 1 to {limits.MAX_PARTIES} encoded files.")
    earlier: dict[str, UploadHeader] = {}
    for path, upload in uploads:
        header = upload.header
        check_agreement(str(path), header, study, earlier)
        if header.revision.partial and not changes:
            raise BloomlinkError(
                f"{path} is a change to a standing project, which only its server can take. "
                "Link whole files from `owner encode`."
            )
        size = (header.rows + header.variants) * (HANDLE_BYTES + 8 * header.width)
        if Path(path).is_file() and Path(path).stat().st_size < size:
            raise UPLOAD.refusal(str(path), "is truncated")
        earlier[str(path)] = header
    if sum(header.rows + header.variants for header in earlier.values()) >= 2**31:
        raise BloomlinkError(f"One linkage takes fewer than {2**31:,} rows in all.")


def word_matrix(rows: int, width: int, spill: Path | None) -> Words:
    size = 8 * rows * width
    if spill is None or size <= limits.MAX_RESIDENT_BYTES:
        return np.empty((rows, width), np.uint64)
    spill.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=spill) as file:
        if hasattr(os, "posix_fallocate"):  # so that a full disk is an error, not a bus fault
            os.posix_fallocate(file.fileno(), 0, size)
        return np.asarray(np.memmap(file, np.uint64, "r+", shape=(rows, width)))


def _fill(
    uploads: list[tuple[Path, Upload]],
    places: list[tuple[slice, slice]],
    words: Words,
    handles: Bytes,
    threads: int | None,
) -> None:
    """`places` says where each upload's rows go, and where its variants."""

    def read(index: int) -> None:
        rows, variants = places[index]
        for batch in uploads[index][1].batches():
            own = min(len(batch.words), rows.stop - rows.start)
            rows = put(rows, batch.words[:own], batch.handles[:own])
            variants = put(variants, batch.words[own:], batch.handles[own:])

    def put(room: slice, some_words: Words, some_handles: Bytes) -> slice:
        stop = room.start + len(some_words)
        words[room.start : stop], handles[room.start : stop] = some_words, some_handles
        advance(len(some_words))
        return slice(stop, room.stop)

    with progress.bar("Reading the encoded files", len(words)) as advance:
        in_threads(read, range(len(uploads)), threads)
    digests: dict[str, bytes] = {}
    for path, upload in uploads:
        check_distinct(str(path), upload.sha256, digests)
        digests[str(path)] = upload.sha256
