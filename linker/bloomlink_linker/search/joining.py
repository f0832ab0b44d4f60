"""Joins: the pairs that are equal on some words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Integers, Words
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
_ROWS_IN_A_TASK, _CACHED_ROWS = 1 << 17, 256
_PRESENT = np.uint64(1 << 63)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Joined:
    pairs: PackedPairs
    skipped_blocks: int


def join_all(words: Words, joins: Sequence[Join], threads: int | None = 1) -> Joined:
    """The pairs that any of the joins finds."""
    words, row_mask = np.asarray(words), np.uint64((1 << len(words).bit_length()) - 1)
    columns = np.array([column for join in joins for column in join.columns], np.uint64)
    bounds = np.cumsum([0, *(len(join.columns) for join in joins)])
    # Reading a column costs nearly as much as reading whole rows, so several share a pass.
    at_once = min(max(4, _WORDS_AT_ONCE // max(len(words), 1)), len(joins)) or 1
    tagged = np.empty((at_once, len(words)), np.uint64)
    pairs, skipped = union([]), 0
    with progress.bar("Joining", len(joins)) as advance:
        for span in spans(len(joins), at_once):
            own, lines = bounds[span.start : span.stop + 1], tagged[: span.stop - span.start]
            tag = partial(_tag, words, columns, own, row_mask, lines)
            in_threads(tag, spans(len(words), _ROWS_IN_A_TASK), threads)
            results = in_threads(partial(_join, row_mask), lines, threads)
            pairs = union([pairs, *(result.pairs for result in results)])
            skipped += sum(result.skipped_blocks for result in results)
            advance(len(results))
    equal = np.zeros(len(pairs), np.bool_)
    tasks = spans(len(pairs), _ROWS_IN_A_TASK)
    in_threads(lambda own: _check(words, columns, bounds, pairs[own], equal[own]), tasks, threads)
    return Joined(pairs[equal], skipped)


def join_keys(keys: Words) -> Joined:
    """The pairs that are equal and nowhere zero in `keys`, of shape (columns, rows)."""
    return join_all(np.ascontiguousarray(keys.T), [Join(tuple(range(len(keys))))])


def _join(row_mask: np.uint64, tagged: Words) -> Joined:
    """The pairs, unsorted, whose keys hash alike."""
    rows = len(tagged)
    tagged.sort()
    tagged = tagged[np.searchsorted(tagged, _PRESENT) :]
    repeats = np.empty(len(tagged), np.uint32)
    repeats = repeats[: _find_repeats(tagged, row_mask, repeats)]
    reach, pairs = MAX_BLOCK, np.empty(2 * len(repeats), np.int64)
    count, skipped = _pair_up(tagged, repeats, row_mask, reach, pairs)
    if count > len(pairs):
        if count > max(_ALWAYS_AFFORDABLE, _REACH * rows):
            reach, count = _REACH, _REACH * rows
        pairs = np.empty(count, np.int64)
        count, skipped = _pair_up(tagged, repeats, row_mask, reach, pairs)
    return Joined(pairs[:count], skipped)


@kernel
def _tag(
    words: Words, columns: Words, bounds: Integers, row_mask: np.uint64, tagged: Words, rows: slice
) -> None:
    """Write each row's number under a hash of its key, so that one plain sort groups the rows.

    Line j of `tagged` is for `columns[bounds[j]:bounds[j + 1]]`, and 0 where one of those is.
    """
    for first in range(rows.start, rows.stop, _CACHED_ROWS):
        block = words[first : min(first + _CACHED_ROWS, rows.stop)]
        for join in range(len(tagged)):
            line = tagged[join, first : first + len(block)]
            line[:] = _PRESENT
            for column in columns[bounds[join] : bounds[join + 1]]:
                for i in range(len(block)):
                    digest = (line[i] ^ block[i, column]) * _MIXER
                    digest = (digest ^ digest >> np.uint64(32)) * _MIXER | _PRESENT
                    line[i] = digest * ((line[i] != 0) & (block[i, column] != 0))
            for i in range(len(block)):
                line[i] = (line[i] & ~row_mask | np.uint64(first + i)) * (line[i] != 0)


@kernel
def _find_repeats(tagged: Words, row_mask: np.uint64, repeats: NDArray[np.uint32]) -> int:
    """List the places whose hash the next place has too, and count them."""
    count = 0
    for place in range(len(tagged) - 1):
        repeats[np.uint64(count)] = place
        count += tagged[place] ^ tagged[place + 1] <= row_mask
    return count


@kernel
def _pair_up(
    tagged: Words, repeats: NDArray[np.uint32], row_mask: np.uint64, reach: int, pairs: Integers
) -> tuple[int, int]:
    """Pair each row with the next `reach` of its block. Return the pairs and blocks skipped.

    Pairs for which there is no room are only counted.
    """
    count = skipped = size = 0
    for i in range(len(repeats)):
        size += 1
        if i + 1 < len(repeats) and repeats[i + 1] == repeats[i] + 1:
            continue
        stop = int(repeats[i]) + 2
        start, size = stop - size - 1, 0
        if stop - start > MAX_BLOCK:
            skipped += 1
            continue
        for first in range(start, stop - 1):
            left = (tagged[first] & row_mask) << np.uint64(32)
            for second in range(first + 1, min(stop, first + 1 + reach)):
                if count < len(pairs):
                    pairs[count] = left | tagged[second] & row_mask
                count += 1
    return count, skipped


@kernel
def _check(words: Words, columns: Words, bounds: Integers, pairs: Integers, equal: Flags) -> None:
    """Mark the pairs that some join finds by their words, and not by a hash alone."""
    for pair in range(len(pairs)):
        later = pairs[min(pair + 8, len(pairs) - 1)]
        prefetch(words, (later & 0xFFFF_FFFF) * words.shape[1] + np.int64(columns[0]))
        a, b = words[pairs[pair] >> 32], words[pairs[pair] & 0xFFFF_FFFF]
        for join in range(len(bounds) - 1):
            same = True
            for column in columns[bounds[join] : bounds[join + 1]]:
                same &= (a[column] == b[column]) & (a[column] != 0)
            if same:
                equal[pair] = True
                break
