"""A table's encoded records, in input order: a batch at a time, or all in one array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import ahead, drain, thread_count
from bloomlink_common.study.schema import Study
from bloomlink_owner.drafting.exposure import measure_exposure
from bloomlink_owner.reading import Table
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.schemes.saturation import unsaturated
from bloomlink_owner.secret import Secret, key_check
from bloomlink_owner.uploads.frequency_file import load_frequencies
from bloomlink_owner.uploads.row_map import count_people

_NOTABLE_SHARE = 0.01
_DRIFT = 0.1
"""A table whose size changed by at most this share keeps its stored frequencies."""
_SLACK = 4
"""Its own then withhold a key only if that is so many times too common."""
_CHUNKS_AT_ONCE = 2
"""Polars has threads of its own, and each chunk in hand takes memory."""


class TableRecords:
    """The usual record of each of a table's people, and after those their variants."""

    def __init__(
        self,
        table: Table,
        study: Study,
        secret: Secret,
        frequencies: Sequence[Frequencies],
        threads: int | None = None,
    ) -> None:
        each = partial(ahead, threads=min(thread_count(threads), _CHUNKS_AT_ONCE))
        self._table, self._encoder = table, Encoder(study, secret, threads, frequencies)
        self._people = table.records(study.fields, study.names, each, standing=study.standing)

    def usual(self, out: Words | None = None) -> Iterator[Words]:
        """The batches are parts of `out`, if that is given: zeros (people, study.width)."""
        batches = self._encoder.stream(self._people.usual(), out)
        return watched(self._table, self._encoder.study, batches)

    def variants(self) -> tuple[Indexes, Iterator[Words]]:
        """Each one's person, and their batches."""
        values, person = self._people.variants()
        return person, self._encoder.stream([values])


def own_frequencies(table: Table, study: Study, secret: Secret) -> list[Frequencies]:
    """Those by which an owner withholds keys, unless the study is unsafe for this table."""
    if not study.anchors:
        progress.warn(
            f"Under {study.scheme} the linker can compare any two records, and a curious one can "
            "name most of your people. Submit this file only if you would give it the names."
        )
        return []
    exposure = measure_exposure(table, study, secret)
    exposure.refuse_unsafe()
    if exposure.unreachable >= _NOTABLE_SHARE:
        progress.warn(
            f"About {exposure.unreachable:.0%} of your rows hold only values too common to send, "
            "and will hardly link. A further identifying column would reach them."
        )
    return [exposure.frequencies]


def kept_frequencies(
    table: Table, study: Study, secret: Secret, previous: Path | None
) -> list[Frequencies]:
    """Those for a whole table, of which the first is to be stored.

    A table of about its previous size keeps the previous ones, so that unchanged rows give
    unchanged records. Its own then withhold only keys that have become far too common.
    """
    own = own_frequencies(table, study, secret)
    stored = previous and load_frequencies(key_check(study, secret), previous)
    if (
        not (previous and stored)
        or abs(table.people - count_people(previous)) > _DRIFT * table.people
    ):
        return own
    return [stored, *(replace(each, people=each.people // _SLACK + 1) for each in own)]


def encode_in_memory(
    tables: Iterable[Table], study: Study, secret: Secret, threads: int | None = None
) -> tuple[Words, Indexes]:
    """The usual records of one table after another, then all variants; and each one's person."""
    tables = list(tables)
    *starts, start = accumulate((table.people for table in tables), initial=0)
    # Room for the variants takes no memory until it is written, and growing would make a copy.
    words = np.zeros((start * 3 // 2, study.width), np.uint64)
    found: dict[int, tuple[Indexes, Iterator[Words]]] = {}

    def usual(table: Table, first: int) -> Iterator[Words]:
        share = max(round(thread_count(threads) * table.people / start), 1)
        records = TableRecords(table, study, secret, _measured(table, study, secret), share)
        for batch in unsaturated(study, records.usual(words[first:])):
            table.source.forget()
            yield batch
        found[first] = records.variants()

    drain(map(usual, tables, starts), threads)
    variants = np.concatenate([found[first][0] + first for first in starts])
    if start + len(variants) > len(words):
        words.resize((start + len(variants), study.width), refcheck=False)  # no view of it is left
    for batch in chain.from_iterable(found[first][1] for first in starts):
        words[start : start + len(batch)] = batch
        start += len(batch)
    return words[:start], variants


def encode_rows(table: Table, study: Study, secret: Secret) -> Words:
    """A record of each row's current values, whatever person it belongs to."""
    encoder = Encoder(study, secret, None, _measured(table, study, secret))
    frames = map(
        table.cleaning(study.fields, study.names, standing=study.standing), table.source.chunks()
    )
    words = np.zeros((table.rows, study.width), np.uint64)
    for _ in unsaturated(study, watched(table, study, encoder.stream(frames, words))):
        pass
    return words


def _measured(table: Table, study: Study, secret: Secret) -> list[Frequencies]:
    return [measure_exposure(table, study, secret).frequencies] if study.anchors else []


def watched(table: Table, study: Study, batches: Iterable[Words]) -> Iterator[Words]:
    """A table's batches, with a bar. A table that gives no segment at all is refused."""
    anything = False
    with progress.bar(f"Encoding {table.name}", table.people) as advance:
        for words in batches:
            anything = anything or bool(words.any())
            yield words
            advance(len(words))
    if not anything:
        raise _nothing_to_encode(table, study)


def _nothing_to_encode(table: Table, study: Study) -> BloomlinkError:
    supplied = {field.name for field in table.fields}
    lacking = ", ".join(name for name in study.kinds if name not in supplied)
    remedy = (
        f"no column was found for {lacking}. Name the columns with --map"
        if lacking
        else "too many cells are empty or unreadable. See which with `owner check`"
    )
    return BloomlinkError(
        f"No row of {table.source.name} has the values that any segment of the study needs: "
        f"{remedy}, or draft the study again with this file's profile from `owner describe`."
    )
