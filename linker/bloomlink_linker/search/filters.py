"""One segment of every record, laid out where the kernels read it fastest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, inlined, kernel, popcount, spans
from bloomlink_linker.search.simd import prefetch

CACHE_LINE = 64
_AHEAD = 12
_ROWS_IN_A_TASK = 1 << 15


def aligned_words(count: int) -> Words:
    """Zeros that start on a cache line."""
    buffer = np.zeros(count + CACHE_LINE // 8, np.uint64)
    start = -buffer.ctypes.data % CACHE_LINE // 8
    return buffer[start : start + count]


@dataclass(frozen=True)
class Filters:
    words: Words
    """Shape (rows, width), contiguous and writable."""
    present: Indexes
    """The rows that are not all zero, ascending."""

    @classmethod
    def of(cls, words: Words, threads: int | None = 1) -> Self:
        """A matrix is copied if it is some columns of another, or a file that cannot be written."""
        usable = words.flags.c_contiguous and words.flags.writeable
        own = np.asarray(words) if usable else aligned_words(words.size).reshape(words.shape)
        present = np.empty(len(words), np.bool_)

        def fill(span: slice) -> None:
            if not usable:
                own[span] = words[span]
            _mark_present(own[span], present[span])

        in_threads(fill, spans(len(words), _ROWS_IN_A_TASK), threads)
        return cls(own, np.flatnonzero(present).astype(np.int32))

    def dice(self, left: Indexes, right: Indexes) -> Floats:
        """Each pair's Dice, which is 0 where a row is absent."""
        out = np.empty(len(left))
        _dice_of_pairs(self.words, left, right, out)
        return out


@inlined
def dice_of_rows(words: Words, first: int, second: int) -> float:
    shared = ones = 0
    for column in range(words.shape[1]):
        a, b = words[np.uint64(first), column], words[np.uint64(second), column]
        shared += popcount(a & b)
        ones += popcount(a) + popcount(b)
    return 2 * shared / ones if ones else 0.0


@inlined
def fetch_ahead(words: Words, rows: Indexes, place: int, start: int, stop: int) -> None:
    """Start loading some words of a row that a loop over `rows` will reach soon after `place`."""
    first = rows[min(place + _AHEAD, len(rows) - 1)] * words.shape[1]
    for column in range(start, stop, CACHE_LINE // 8):
        prefetch(words, first + column)
    prefetch(words, first + stop - 1)


@kernel
def _dice_of_pairs(words: Words, left: Indexes, right: Indexes, out: Floats) -> None:
    for pair in range(len(left)):
        fetch_ahead(words, left, pair, 0, words.shape[1])
        fetch_ahead(words, right, pair, 0, words.shape[1])
        out[pair] = dice_of_rows(words, left[pair], right[pair])


@kernel
def _mark_present(words: Words, present: Flags) -> None:
    for row in range(len(words)):
        column = 0
        while column < words.shape[1] and not words[row, column]:
            column += 1
        present[row] = column < words.shape[1]
