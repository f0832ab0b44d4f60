"""Encoding a change to a standing project: new, corrected and withdrawn rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Indexes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Batch, write_encoded
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Study
from bloomlink_owner.encoding import follow_map, header_of, refuse_map_name
from bloomlink_owner.reading import Table
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.secret import Secret, key_check
from bloomlink_owner.uploads import revisions
from bloomlink_owner.uploads.changes import Effect, Sending, effect_on_people
from bloomlink_owner.uploads.frequency_file import frequency_path, load_frequencies
from bloomlink_owner.uploads.records import TableRecords, own_frequencies
from bloomlink_owner.uploads.row_map import (
    RowMap,
    count_people,
    extend_row_map,
    read_precedents,
    read_row_map,
)
from bloomlink_owner.uploads.shuffle import Shuffler, shuffler

_FEWEST_COUNTED = 1_000
_VARIANT = len(Sending)
"""The part of an upload that follows its rows."""


@dataclass(frozen=True)
class Updated:
    new: int
    corrected: int
    withdrawn: int


def encode_change(
    table: Table | None,
    withdraw: pl.Series,
    study: Study,
    secret: Secret,
    row_map: Path,
    out: Path,
    *,
    withdraw_most: bool = False,
    threads: int | None = None,
) -> Updated:
    """Write the change to `out`, having added its new rows to the map.

    The map never loses a row, so it stays right whether the change is submitted or not.
    """
    ids = table.ids().rechunk() if table else withdraw.clear()
    _check(table, ids, withdraw, study)
    refuse_map_name(out)
    if table:
        follow_map(table, row_map, is_change=True)
    seen = row_map.stat()
    has_numbers, numbered = "person" in read_precedents(row_map), table.numbered if table else None
    named = pl.col("id").is_in(pl.concat([ids, withdraw]).implode())
    known = read_row_map(row_map, None if has_numbers else named)
    gone = _handles_of(withdraw, known, row_map)
    places = revisions.places_among(ids, known.ids)
    new, places = places < 0, revisions.places_of_people(places, numbered, known)
    revision = revisions.new_revision(
        row_map, revisions.checkpoints_in(row_map), adds_rows=bool((places < 0).any())
    )
    handles = revisions.handles_for(places, known.handles, revision)
    if known.people is None:
        effect = Effect(
            np.full(len(ids), Sending.REPLACE), gone, RowMap(ids.filter(new), handles[new])
        )
    else:
        rows = RowMap(ids, handles, known.people.clear())
        if numbered:
            rows = RowMap(ids, handles[numbered.person], numbered.by_row())
        effect = effect_on_people(known, rows, numbered, withdraw)
    gone, sending, people = effect.gone, effect.sending, count_people(row_map)
    if not withdraw_most:
        revisions.refuse_withdrawing_most(len(gone), people, str(row_map))
    if new.any():
        study.refuse_outgrown(people + int((places < 0).sum()))
    revision.partial, revision.withdrawn = True, len(gone)
    revision.extended = int((sending == Sending.EXTEND).sum())
    with written(out) as file, shuffler(len(handles), study.width, out.parent) as shuffled:
        of: Indexes = np.empty(0, np.int32)
        if table:
            frequencies = _frequencies(table, study, secret, row_map)
            records = TableRecords(table, study, secret, frequencies, threads)
            for words in records.usual():
                shuffled.add(words)
            of, further = records.variants()
            for words in further:
                shuffled.add(words)
        variants, batches = _sent(shuffled, handles, sending, of)
        rows_sent = len(gone) + int((sending != Sending.NOTHING).sum())
        header = header_of(study, secret, rows_sent, revision, variants=variants)
        blank = np.broadcast_to(np.uint64(0), (len(gone), study.width))
        write_encoded(file, header, chain([Batch(gone, blank)], batches))
        if len(effect.row_map.ids):
            extend_row_map(row_map, effect.row_map, seen, replace=has_numbers)
    return Updated(int(new.sum()), int((~new).sum()), withdraw.n_unique())


def _sent(
    records: Shuffler, handles: Bytes, sending: Integers, of: Indexes
) -> tuple[int, Iterator[Batch]]:
    """The number of variants to send, and the batches: replaced rows, extended ones, variants."""
    variants = np.where(sending[of] == Sending.NOTHING, Sending.NOTHING, _VARIANT)
    part, handles = np.append(sending, variants), np.concatenate([handles, handles[of]])
    batches = (
        Batch(handles[at[part[at] == each]], words[part[at] == each])
        for each in (Sending.REPLACE, Sending.EXTEND, _VARIANT)
        if each in part
        for at, words in records.shuffled()
    )
    return int((part == _VARIANT).sum()), batches


def _frequencies(table: Table, study: Study, secret: Secret, row_map: Path) -> list[Frequencies]:
    """Those of the whole table behind the map and, if it has enough rows, the change's own."""
    whole = load_frequencies(key_check(study, secret), row_map)
    if whole and table.people < _FEWEST_COUNTED:
        return [whole]
    if study.anchors and not whole:
        progress.warn(
            f"{frequency_path(row_map)} is missing, so only these rows can show which keys are too "
            "common to send. `owner encode --previous` on your whole table writes it."
        )
    return [*own_frequencies(table, study, secret), *filter(None, [whole])]


def ids_to_withdraw(named: Sequence[str], listed: Path | None) -> pl.Series:
    ids = pl.Series("id", named, pl.String)
    return ids.append(_read_id_list(listed)) if listed else ids


def _read_id_list(path: Path) -> pl.Series:
    """A CSV whose column `id` names rows, or whose only column does, with no header."""
    try:
        frame = pl.read_csv(path, has_header=False, infer_schema=False, glob=False)
    except pl.exceptions.PolarsError:
        frame = pl.DataFrame()
    for column in frame:
        if (column[0] or "").lower() == "id":
            return column[1:].drop_nulls().rename("id")
    if frame.width != 1:
        raise BloomlinkError(
            f"{path} is not a list of row IDs. Give one ID on each line, in UTF-8, "
            "or a CSV with a column named id."
        )
    return frame.to_series().drop_nulls().rename("id")


def _check(table: Table | None, ids: pl.Series, withdraw: pl.Series, study: Study) -> None:
    if not study.standing:
        raise BloomlinkError(
            "This study is for a one-off project, which takes no changes. "
            "`owner init --standing` drafts one that does."
        )
    if table and table.id_column is None:
        raise BloomlinkError(
            f"{table.source.name} has no column named id, and row numbers cannot tell new rows "
            "from corrected ones. Name the column of row IDs with --id-column."
        )
    if not len(ids) + len(withdraw):
        raise BloomlinkError(
            "There is nothing to change. Name a file of new and corrected rows, or rows to "
            "withdraw with --withdraw or --withdraw-list."
        )
    if len(both := ids.is_in(withdraw.implode()).arg_true()):
        raise BloomlinkError(
            f"Row {both[0] + 1} of the file is also to be withdrawn. Take it out of one of the two."
        )


def _handles_of(withdraw: pl.Series, known: RowMap, row_map: Path) -> Bytes:
    """The handles of the rows to withdraw, sorted so that their order reveals nothing."""
    places = revisions.places_among(withdraw, known.ids)
    if len(unknown := np.flatnonzero(places < 0)):
        raise BloomlinkError(
            f"{row_map} lacks {len(unknown):,} of the IDs to withdraw, the first being number "
            f"{unknown[0] + 1}. Check the IDs, and that this is your latest row map."
        )
    return np.unique(known.handles[places], axis=0)
