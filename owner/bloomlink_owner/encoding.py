"""A table becomes an encoded file for the linker, and a row map that stays at home."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Integers, Words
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
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.reading.row_ids import RowIds
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.schemes.saturation import unsaturated
from bloomlink_owner.secret import Secret, key_check
from bloomlink_owner.uploads import revisions
from bloomlink_owner.uploads.frequency_file import FREQUENCY_FILE, frequency_path, save_frequencies
from bloomlink_owner.uploads.probe import probe_digest
from bloomlink_owner.uploads.records import TableRecords, kept_frequencies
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
    """People with nothing to encode, each of which will get a cluster of its own."""
    row_map: Path | str
    """Its path or URL."""
    left_out: int = 0
    """Rows of the previous map that the table lacks."""
    replaced_map: Path | None = None
    """Where a standing study's map went, if this one took its name."""
    people: int = 0
    """The rows, less those that repeat a person number."""
    variants: int = 0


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
    study.refuse_outgrown(table.people)
    frequencies = kept_frequencies(table, study, secret, previous)
    records = TableRecords(table, study, secret, frequencies, threads)
    return write_shuffled(
        table.row_ids(),
        records.usual(),
        study,
        secret,
        out,
        no_duplicates=no_duplicates,
        previous=previous,
        withdraw_most=withdraw_most,
        threads=threads,
        precedents=table.precedents,
        frequencies=frequencies,
        numbered=table.numbered,
        variants=records.variants,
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
    numbered: Numbered | None = None,
    variants: Callable[[], tuple[Indexes, Iterable[Words]]] = lambda: (np.empty(0, np.int32), ()),
) -> Encoded:
    """`encode_file`, given the rows' IDs and each person's usual record.

    `variants` is called after the last of those, for each variant's person and their records.
    """
    revision, handles, left_out = revisions.revise_whole(
        ids, numbered, previous, standing=study.standing, withdraw_most=withdraw_most
    )
    people, empty_rows = len(numbered or ids), 0
    with ExitStack() as stack:
        encoded = stack.enter_context(written(out))
        row_map = stack.enter_context(written(map_path(out), private=True))
        records = stack.enter_context(shuffler(people, study.width, out.parent, threads))
        for words in unsaturated(study, batches):
            empty_rows += int(np.count_nonzero(np.bitwise_or.reduce(words, axis=1) == 0))
            records.add(words)
        of, batches = variants()
        further = stack.enter_context(shuffler(len(of), study.width, out.parent, threads))
        for words in batches:
            further.add(words)
        if handles is None and (numbered or len(of)):
            handles = revisions.new_handles(people, b"")
        notes = precedents if study.standing else {}
        numbers = numbered.by_row() if numbered and study.standing else None
        writer = RowMapWriter(row_map, ids, notes, numbers)
        header = header_of(
            study, secret, people, revision, no_duplicates=no_duplicates, variants=len(of)
        )
        uploaded = _uploaded(records, people, handles, _mapping(writer, numbered))
        if handles is not None and len(of):
            uploaded = chain(
                uploaded, (Batch(handles[of[at]], words) for at, words in further.shuffled())
            )
        write_encoded(encoded, header, uploaded)
        # A full disk must show now, before the map takes its name.
        encoded.flush()
        os.fsync(encoded.fileno())
        for own in frequencies[:1] if study.standing else ():
            save_frequencies(own, header.key_check, map_path(out))
        replaced = set_aside(map_path(out)) if study.standing else None
    return Encoded(len(ids), empty_rows, map_path(out), left_out, replaced, people, len(of))


def header_of(
    study: Study,
    secret: Secret,
    rows: int,
    revision: Revision | None,
    *,
    no_duplicates: bool = False,
    variants: int = 0,
) -> UploadHeader:
    return new_header(
        study,
        key_check=key_check(study, secret),
        probe_digest=probe_digest(study, secret),
        rows=rows,
        variants=variants,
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
    records: Shuffler, people: int, given: Bytes | None, note: Callable[[Integers, Bytes], None]
) -> Iterator[Batch]:
    """The shuffled records, under the handles `given` to the people, or new ones."""
    with progress.bar("Shuffling and writing", people) as advance:
        for some, words in records.shuffled():
            handles = revisions.new_handles(len(some), b"") if given is None else given[some]
            note(some, handles)
            yield Batch(handles, words)
            advance(len(some))


def _mapping(row_map: RowMapWriter, numbered: Numbered | None) -> Callable[[Integers, Bytes], None]:
    """A function that notes some people's handles for all their rows."""
    if not numbered:
        return row_map.append
    rows, counts = np.argsort(numbered.person, kind="stable"), np.bincount(numbered.person)
    stops = np.cumsum(counts)

    def note(people: Integers, handles: Bytes) -> None:
        own = counts[people]
        places = np.repeat(stops[people] - np.cumsum(own), own) + np.arange(own.sum())
        row_map.append(rows[places], np.repeat(handles, own, axis=0))

    return note
