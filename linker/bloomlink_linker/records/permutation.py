"""Reordering the rows of a matrix that is too large to copy."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, spans, thread_count
from bloomlink_linker.search.simd import prefetch

_LINE_WORDS = 8
_AHEAD = 8


@contextmanager
def rearranged(words: Words, source: Indexes, threads: int | None, *, back: bool) -> Iterator[None]:
    """In the block, row i is what row source[i] was. With `back`, it is restored afterwards."""
    path = np.empty(len(source), np.int32)
    ends = np.zeros(len(source), np.bool_)
    _trace(source.astype(np.int32), path, ends)
    _rotate_in_threads(words, path, ends, threads)
    try:
        yield
    finally:
        if back:
            _rotate_in_threads(words, path[::-1].copy(), np.roll(ends, 1)[::-1].copy(), threads)


def _rotate_in_threads(words: Words, path: Indexes, ends: Flags, threads: int | None) -> None:
    """Each thread moves its own columns, in whole cache lines."""
    width = words.shape[1]
    columns = spans(width, -(-width // (_LINE_WORDS * thread_count(threads))) * _LINE_WORDS)
    in_threads(lambda own: _rotate(words, path, ends, own.start, own.stop), columns, threads)


@kernel
def _trace(source: Indexes, path: Indexes, ends: Flags) -> None:
    """List the permutation's cycles in `path`, and mark the last row of each. Uses `source` up."""
    place = 0
    for start in range(len(source)):
        row = start
        while source[row] >= 0:
            path[place] = row
            following, source[row] = source[row], -1
            ends[place] = following == start
            row, place = following, place + 1


@kernel
def _rotate(words: Words, path: Indexes, ends: Flags, first: int, stop: int) -> None:
    """Give each row on the path the next one's words, and a cycle's last those of its first."""
    spare, width = np.empty(stop - first, np.uint64), words.shape[1]
    for place in range(len(path)):
        ahead = path[min(place + _AHEAD, len(path) - 1)] * width
        for column in range(first, stop, _LINE_WORDS):
            prefetch(words, ahead + column)
        target = words[path[place], first:stop]
        if place == 0 or ends[place - 1]:
            for column in range(len(spare)):
                spare[column] = target[column]
        taken = spare if ends[place] else words[path[place + 1], first:stop]
        for column in range(len(spare)):
            target[column] = taken[column]
