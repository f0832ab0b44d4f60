"""Reordering the rows of a matrix that is too large to copy."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, spans
from bloomlink_linker.search.simd import prefetch

_CHAIN_ROWS = 256
_CHAINS_IN_A_TASK = 1024
_LINE_WORDS, _AHEAD = 8, 8


@contextmanager
def rearranged(words: Words, source: Indexes, threads: int | None, *, back: bool) -> Iterator[None]:
    """In the block, row i is what row source[i] was. With `back`, it is restored afterwards."""
    _permute(words, source.astype(np.int32), threads)
    try:
        yield
    finally:
        if back:
            _permute(words, np.argsort(source).astype(np.int32), threads)


def _permute(words: Words, source: Indexes, threads: int | None) -> None:
    """Every so many rows are set aside, which cuts the cycles into chains. Uses `source` up."""
    aside = words[::_CHAIN_ROWS].copy()
    heads = np.arange(0, len(words), _CHAIN_ROWS, dtype=np.int32)
    tasks = spans(len(heads), _CHAINS_IN_A_TASK)
    in_threads(lambda own: _shift(words, source, aside, heads[own]), tasks, threads)
    uncut = np.flatnonzero(source >= 0)  # a shuffle has few rows in cycles so short
    words[uncut] = words[source[uncut]]


@kernel
def _shift(words: Words, source: Indexes, aside: Words, rows: Indexes) -> None:
    """Move each row of some chains up one, and mark it in `source`. `rows` are their heads.

    The chains take turns, so that many reads of memory are under way at once.
    """
    width, count = words.shape[1], len(rows)
    while count:
        left = 0
        for i in range(count):
            later = source[rows[min(i + _AHEAD, count - 1)]]
            for column in range(0, width + _LINE_WORDS - 1, _LINE_WORDS):
                prefetch(words, later * width + column)
            target, origin = words[rows[i]], source[rows[i]]
            source[rows[i]] = -1
            taken = words[origin] if origin % _CHAIN_ROWS else aside[origin // _CHAIN_ROWS]
            for column in range(width):
                target[column] = taken[column]
            if origin % _CHAIN_ROWS:
                prefetch(source, origin)
                rows[left] = origin
                left += 1
        count = left
