"""Taking uploads into the holdings: rows that are new, corrected, unchanged or withdrawn."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes, Integers, Words
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.standing.candidates import records_of
from bloomlink_linker.engines.standing.marks import rows_with
from bloomlink_linker.engines.standing.slots import (
    ENTRY,
    Entries,
    Holdings,
    Ledger,
    as_strings,
    tags_of,
)
from bloomlink_linker.records.nodes import row_digests, whole_row_digests
from bloomlink_linker.records.parties import Records
from bloomlink_linker.records.uploads import load_uploads

_AT_ONCE = 1 << 16
_MOST_HELD = 2 * limits.MAX_VARIANTS


def first_holdings(
    uploads: Mapping[str, Path], study: Study, options: dict[str, Any], spill: Path
) -> Holdings:
    records, handles = load_uploads(uploads, study, spill, options["threads"])
    ledger = Ledger(list(uploads), [party.no_duplicates for party in records.parties], options)
    totals = np.zeros(len(uploads), np.uint64)
    np.add.at(totals, records.party, whole_row_digests(records))
    ledger.digest_sums = totals.tolist()
    held = Holdings(ledger)
    held.add(records.party, records.words, _newborn(ledger, handles), records.variants)
    return held


def take_change(held: Holdings, party: str, path: Path, study: Study, spill: Path) -> None:
    """A whole file withdraws the party's other rows. Rows sent again unchanged stay as they are."""
    ledger, own = held.ledger, held.ledger.parties.index(party)
    with open_encoded(path) as upload:
        revision, count = upload.header.revision, upload.header.rows
    if not count:
        return
    records, handles = load_uploads({party: path}, study, spill, changes=True)
    slots, rows = _known(held, own, handles)
    if (extended := rows >= count - revision.extended).any():
        records = _extended(records, rows[extended], records_of(held, slots[extended], study))
    digests = whole_row_digests(records)
    staying = (rows >= revision.withdrawn) & (_held_digests(held, slots, study) == digests[rows])
    if revision.partial:
        gone = slots[~staying]
    else:
        gone = np.setdiff1d(np.flatnonzero(held.party == own), slots[staying], assume_unique=True)
        ledger.no_duplicates[own] = records.parties[0].no_duplicates

    entries = _newborn(ledger, handles)
    entries[rows] = held.entries(slots)
    coming = np.arange(count) >= revision.withdrawn
    coming[rows[staying]] = False
    change = int(digests[coming].sum()) - int(_held_digests(held, gone, study).sum())
    ledger.digest_sums[own] = (ledger.digest_sums[own] + change) % 2**64
    held.empty(gone)
    if count := int(coming.sum()):
        further = coming[records.variants]
        variants = np.cumsum(coming, dtype=np.int32)[records.variants[further]] - 1
        words = records.words[np.append(coming, further)]
        held.add(np.full(count, own, np.uint8), words, entries.compress(coming), variants)
    ledger.changed_rows += len(gone) + count - int(coming[rows].sum())


def _extended(sent: Records, rows: Integers, held: Records) -> Records:
    """With the `held` records of some rows too. Past the limit, the oldest variants go."""
    count, known = len(sent.party), len(rows)
    # A row's usual record stays the one that is held. Then come the newest.
    row = np.concatenate([rows, np.arange(count), sent.variants, rows[held.variants]])
    words = np.concatenate([held.words[:known], sent.words, held.words[known:]])
    kept = np.sort(
        np.unique([row.astype(np.uint64), row_digests(words)], axis=1, return_index=True)[1]
    )
    kept = kept[np.argsort(row[kept], kind="stable")]
    rank = np.arange(len(kept)) - np.searchsorted(row[kept], row[kept])
    further = kept[(rank > 0) & (rank < _MOST_HELD)]
    words = words[np.append(kept[rank == 0], further)]
    return replace(sent, words=words, variants=row[further].astype(np.int32))


def _held_digests(held: Holdings, slots: Integers, study: Study) -> Words:
    parts = (
        whole_row_digests(records_of(held, slots[span], study))
        for span in spans(len(slots), _AT_ONCE)
    )
    return np.concatenate([np.empty(0, np.uint64), *parts])


def _newborn(ledger: Ledger, handles: Bytes) -> Entries:
    entries = np.zeros(len(handles), ENTRY)
    entries["handle"], entries["born"] = as_strings(handles), ledger.moments(len(handles))
    return entries


def _known(held: Holdings, own: int, handles: Bytes) -> tuple[Integers, Integers]:
    """The party's slots that have one of the handles, and the place of each among them."""
    sent = as_strings(handles)
    slots = rows_with(held.tags[:, None], tags_of(sent), 1)
    slots = slots[held.party[slots] == own]
    order, stored = np.argsort(sent), held.entries(slots)["handle"]
    rows = order.take(np.searchsorted(sent[order], stored), mode="clip")
    same = sent[rows] == stored
    return slots[same], rows[same]
