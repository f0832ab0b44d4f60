"""Joins: the pairs that are equal on some words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Integers, Words
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads, kernel, spans
from bloomlink_linker.search.pairs import PackedPairs, union
from bloomlink_linker.search.plan import Join
from bloomlink_linker.search.simd import prefetch

MAX_BLOCK = 200
"""A key that more rows share is no evidence."""

_REACH = 24  # where blocks would give more pairs a row than this, each row takes only this many
_ALWAYS_AFFORDABLE = 1 << 22
_WORDS_AT_ONCE = 1 << 23
_COPY_ROWS = 1 << 12
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Joined:
    pairs: PackedPairs
    skipped_blocks: int


def join_all(words: Words, joins: Sequence[Join], threads: int | None = 1) -> Joined:
    """The pairs that any of the joins finds."""
    pairs, skipped = union([]), 0
    with progress.bar("Joining", len(joins)) as advance:
        # Reading a column costs nearly as much as reading whole rows, so several share a pass.
        for span in spans(len(joins), max(4, _WORDS_AT_ONCE // max(len(words), 1))):
            results = in_threads(join_keys, _keys_of(words, joins[span], threads), threads)
            pairs = union([pairs, *(result.pairs for result in results)])
            skipped += sum(result.skipped_blocks for result in results)
            advance(len(results))
    return Joined(pairs, skipped)


def join_keys(keys: Words) -> Joined:
    """The pairs, unsorted, that are equal and nowhere zero in `keys`, of shape (columns, rows)."""
    rows = keys.shape[1]
    row_mask = np.uint64((1 << rows.bit_length()) - 1)
    tagged = np.empty(rows, np.uint64)
    tagged = tagged[: _tag(keys, row_mask, tagged)]
    tagged.sort()
    reach = MAX_BLOCK
    pairs = np.empty(rows, np.int64)
    count, skipped = _pair_up(keys, tagged, row_mask, reach, pairs)
    if count > len(pairs):
        if count > max(_ALWAYS_AFFORDABLE, _REACH * rows):
            reach, count = _REACH, _REACH * rows
        pairs = np.empty(count, np.int64)
        count, skipped = _pair_up(keys, tagged, row_mask, reach, pairs)
    return Joined(pairs[:count], skipped)


def _keys_of(words: Words, joins: Sequence[Join], threads: int | None) -> list[Words]:
    columns = [column for join in joins for column in join.columns]
    keys = np.empty((len(columns), len(words)), np.uint64)
    words = np.asarray(words)

    def fill(span: slice) -> None:
        keys[:, span] = words[span].take(columns, axis=1).T

    in_threads(fill, spans(len(words), _COPY_ROWS), threads)
    return np.split(keys, np.cumsum([len(join.columns) for join in joins[:-1]], dtype=np.int64))


@kernel
def _tag(keys: Words, row_mask: np.uint64, tagged: Words) -> int:
    """Write each present row's number under a hash of its key, so that one plain sort groups."""
    count = 0
    for row in range(keys.shape[1]):
        digest, present = np.uint64(0), True
        for column in range(len(keys)):
            present &= keys[column, row] != 0
            digest = (digest ^ keys[column, row]) * _MIXER
            digest = (digest ^ digest >> np.uint64(32)) * _MIXER
        tagged[count] = digest & ~row_mask | np.uint64(row)
        count += present
    return count


@kernel
def _pair_up(
    keys: Words, tagged: Words, row_mask: np.uint64, reach: int, pairs: Integers
) -> tuple[int, int]:
    """Pair each row with the next `reach` of its block. Return the pairs and blocks skipped.

    PackedPairs for which there is no room are only counted.
    """
    count = skipped = start = 0
    for stop in range(1, len(tagged) + 1):
        if stop + 32 < len(tagged):
            prefetch(keys, np.int64(tagged[stop + 32] & row_mask))
        if stop < len(tagged) and tagged[stop] ^ tagged[start] <= row_mask:
            continue
        if stop - start > MAX_BLOCK:
            skipped += 1
            start = stop
        for first in range(start, stop - 1):
            left = tagged[first] & row_mask
            for second in range(first + 1, min(stop, first + 1 + reach)):
                right, equal = tagged[second] & row_mask, True
                for column in range(len(keys)):
                    equal &= keys[column, left] == keys[column, right]
                if count < len(pairs):
                    pairs[count] = left << np.uint64(32) | right
                count += equal
        start = stop
    return count, skipped
