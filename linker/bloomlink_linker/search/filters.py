"""One segment of every record, copied to where the kernels read it fastest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Floats, Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, popcount, spans

CACHE_LINE = 64
_COPY_ROWS = 1 << 15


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
    def copy_of(cls, words: Words, threads: int | None = 1) -> Self:
        """Copy a matrix, which may be some columns of a mapped file."""
        copy = aligned_words(words.size).reshape(words.shape)

        def fill(span: slice) -> Indexes:
            copy[span] = words[span]
            return np.flatnonzero(copy[span].any(axis=1)).astype(np.int32) + np.int32(span.start)

        present = in_threads(fill, spans(len(words), _COPY_ROWS), threads)
        return cls(copy, np.concatenate([np.empty(0, np.int32), *present]))

    def dice(self, left: Indexes, right: Indexes) -> Floats:
        """Each pair's Dice, which is 0 where a row is absent."""
        out = np.empty(len(left))
        _dice_of_pairs(self.words, left, right, out)
        return out


@kernel
def dice_of_rows(words: Words, first: int, second: int) -> float:
    shared = ones = 0
    for column in range(words.shape[1]):
        a, b = words[np.uint64(first), column], words[np.uint64(second), column]
        shared += popcount(a & b)
        ones += popcount(a) + popcount(b)
    return 2 * shared / ones if ones else 0.0


@kernel
def _dice_of_pairs(words: Words, left: Indexes, right: Indexes, out: Floats) -> None:
    for pair in range(len(left)):
        out[pair] = dice_of_rows(words, left[pair], right[pair])
