"""Taking uploads into the holdings: rows that are new, corrected, unchanged or withdrawn."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Integers, Words
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.standing.marks import rows_with
from bloomlink_linker.engines.standing.slots import (
    ENTRY,
    Entries,
    Holdings,
    Ledger,
    as_strings,
    tags_of,
)
from bloomlink_linker.records.nodes import row_digests
from bloomlink_linker.records.uploads import load_uploads

_COMPARED_ROWS = 1 << 14


def first_holdings(
    uploads: Mapping[str, Path], study: Study, options: dict[str, Any], spill: Path
) -> Holdings:
    records, handles = load_uploads(uploads, study, spill, options["threads"])
    ledger = Ledger(list(uploads), [party.no_duplicates for party in records.parties], options)
    ledger.digest_sums = [0] * len(uploads)
    bounds = np.searchsorted(records.party, np.arange(len(uploads) + 1))
    for own, (start, stop) in enumerate(pairwise(bounds)):
        _count_digests(ledger, own, records.words[start:stop], 1)
    held = Holdings(ledger)
    held.add(records.party, records.words, _newborn(ledger, handles))
    return held


def take_change(held: Holdings, party: str, path: Path, study: Study, spill: Path) -> None:
    """A whole file withdraws the party's other rows. Rows sent again unchanged stay as they are."""
    own = held.ledger.parties.index(party)
    with open_encoded(path) as upload:
        revision = upload.header.revision
    records, handles = load_uploads({party: path}, study, spill, changes=True)
    slots, rows = _known(held, own, handles)
    staying = (rows >= revision.withdrawn) & _unchanged(held, slots, records.words, rows)
    if revision.partial:
        gone = slots[~staying]
    else:
        gone = np.setdiff1d(np.flatnonzero(held.party == own), slots[staying], assume_unique=True)
        held.ledger.no_duplicates[own] = records.parties[0].no_duplicates

    entries = _newborn(held.ledger, handles)
    entries[rows] = held.entries(slots)
    coming = np.arange(len(handles)) >= revision.withdrawn
    coming[rows[staying]] = False
    for span in spans(len(gone), _COMPARED_ROWS):
        _count_digests(held.ledger, own, held.words(gone[span]), -1)
    held.empty(gone)
    if count := int(coming.sum()):
        words = records.words[coming]
        _count_digests(held.ledger, own, words, 1)
        held.add(np.full(count, own, np.uint8), words, entries.compress(coming))
    held.ledger.changed_rows += len(gone) + count - int(coming[rows].sum())


def _count_digests(ledger: Ledger, own: int, words: Words, sign: int) -> None:
    """Add rows to the sum by which a fresh run orders the parties, or take them away."""
    total = ledger.digest_sums[own] + sign * int(row_digests(words).sum())
    ledger.digest_sums[own] = total % 2**64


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


def _unchanged(held: Holdings, slots: Integers, words: Words, rows: Integers) -> Flags:
    same = np.empty(len(slots), np.bool_)
    for span in spans(len(slots), _COMPARED_ROWS):
        same[span] = (held.words(slots[span]) == words[rows[span]]).all(axis=1)
    return same
