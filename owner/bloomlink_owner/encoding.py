"""A table becomes an encoded file for the linker, and a row map that stays at home."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import (
    Batch,
    UploadHeader,
    new_header,
    open_encoded,
    write_encoded,
)
from bloomlink_common.formats.frames import UPLOAD
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_common.study.schema import Study
from bloomlink_common.v1.streams_pb2 import Revision
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.row_ids import RowIds
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.schemes.saturation import unsaturated
from bloomlink_owner.secret import Secret, key_check
from bloomlink_owner.uploads import revisions
from bloomlink_owner.uploads.frequency_file import FREQUENCY_FILE, frequency_path, save_frequencies
from bloomlink_owner.uploads.probe import probe_digest
from bloomlink_owner.uploads.records import encoded_batches, kept_frequencies
from bloomlink_owner.uploads.row_map import RowMapWriter, map_path, read_precedents, set_aside
from bloomlink_owner.uploads.shuffle import Shuffler, shuffler

_ENCODED_FILE = Output("an encoded file", re.escape(UPLOAD.signature))
CHANGE_FILE = Output("a change")
"""An earlier one may not have been submitted yet."""
_ROW_MAP = Output("a row map")


@dataclass(frozen=True)
class Encoded:
    rows: int
    empty_rows: int
    """Rows with nothing to encode, each of which will get a cluster of its own."""
    row_map: Path
    left_out: int = 0
    """Rows of the previous map that the table lacks."""
    replaced_map: Path | None = None
    """Where a standing study's map went, if this one took its name."""


def encode_file(
    table: Table,
    study: Study,
    secret: Secret | bytes,
    out: Path,
    *,
    no_duplicates: bool = False,
    force: bool = False,
    previous: Path | None = None,
    withdraw_most: bool = False,
    threads: int | None = None,
) -> Encoded:
    """Write the encoded file `out` and its row map, or neither.

    Rows whose IDs are in the row map `previous` keep their handles. Its other rows will be
    withdrawn, and only with `withdraw_most` may they be the majority.
    """
    check_outputs(out, force=force)
    secret = Secret(secret)
    follow_map(table, previous)
    study.refuse_outgrown(table.rows)
    frequencies = kept_frequencies(table, study, secret, previous)
    batches = encoded_batches(table, study, secret, frequencies, threads)
    return write_shuffled(
        table.row_ids(),
        batches,
        study,
        secret,
        out,
        no_duplicates=no_duplicates,
        previous=previous,
        withdraw_most=withdraw_most,
        threads=threads,
        precedents=table.precedents,
        frequencies=frequencies,
    )


def follow_map(table: Table, row_map: Path | None, *, is_change: bool = False) -> None:
    """Have a standing project's later table read as the one behind its row map was."""
    if row_map:
        table.follow(read_precedents(row_map), is_change=is_change)


def write_shuffled(
    ids: RowIds,
    batches: Iterable[Words],
    study: Study,
    secret: Secret,
    out: Path,
    *,
    no_duplicates: bool,
    previous: Path | None,
    precedents: Mapping[str, str],
    frequencies: Sequence[Frequencies],
    withdraw_most: bool = False,
    threads: int | None = None,
) -> Encoded:
    """`encode_file`, given the rows' IDs and their records in the same order."""
    revision, handles, left_out = revisions.revise_whole(
        ids, previous, standing=study.standing, withdraw_most=withdraw_most
    )
    header = header_of(study, secret, len(ids), revision, no_duplicates=no_duplicates)
    empty_rows = 0
    with (
        written(out) as encoded,
        written(map_path(out), private=True) as row_map,
        shuffler(len(ids), study.width, out.parent, threads) as records,
    ):
        for words in unsaturated(study, batches):
            empty_rows += int(np.count_nonzero(np.bitwise_or.reduce(words, axis=1) == 0))
            records.add(words)
        writer = RowMapWriter(row_map, ids, precedents if study.standing else {})
        write_encoded(encoded, header, _uploaded(records, ids, handles, writer))
        # A full disk must show now, before the map takes its name.
        encoded.flush()
        os.fsync(encoded.fileno())
        for own in frequencies[:1] if study.standing else ():
            save_frequencies(own, header.key_check, map_path(out))
        replaced = set_aside(map_path(out)) if study.standing else None
    return Encoded(len(ids), empty_rows, map_path(out), left_out, replaced)


def header_of(
    study: Study,
    secret: Secret,
    rows: int,
    revision: Revision | None,
    *,
    no_duplicates: bool = False,
) -> UploadHeader:
    return new_header(
        study,
        key_check=key_check(study, secret),
        probe_digest=probe_digest(study, secret),
        rows=rows,
        no_duplicates=no_duplicates,
        revision=revision,
    )


def refuse_map_name(out: Path) -> None:
    if out.suffix.lower() == ".ids":
        raise BloomlinkError(f"{out} is the row map's name. Name the encoded file {out.stem}.enc.")


def check_outputs(out: Path, *, force: bool, inputs: Sequence[object] = ()) -> None:
    refuse_map_name(out)
    _ENCODED_FILE.check(out, force=force, inputs=inputs)
    if out.exists() and _is_change(out):
        CHANGE_FILE.check(out, force=force)
    FREQUENCY_FILE.check(frequency_path(map_path(out)), force=force, inputs=inputs)
    _ROW_MAP.check(map_path(out), force=force, inputs=inputs)


def _is_change(path: Path) -> bool:
    with suppress(BloomlinkError), open_encoded(path) as upload:
        return upload.header.revision.partial
    return False


def _uploaded(
    records: Shuffler, ids: RowIds, given: Bytes | None, row_map: RowMapWriter
) -> Iterator[Batch]:
    """The shuffled records, under the handles `given` in the order of `ids`, or new ones."""
    with progress.bar("Shuffling and writing", len(ids)) as advance:
        for rows, words in records.shuffled():
            handles = revisions.new_handles(len(rows), b"") if given is None else given[rows]
            row_map.append(rows, handles)
            yield Batch(handles, words)
            advance(len(rows))
