"""A 32-bit mark of each row's key in each join. One pass over them finds what a change may meet."""

from collections.abc import Sequence

import numpy as np

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, spans
from bloomlink_linker.engines.standing.slots import Marks
from bloomlink_linker.search import Join

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ROWS_IN_A_TASK = 1 << 16


def marks_of(words: Words, joins: Sequence[Join], threads: int | None) -> Marks:
    """Shape (rows, joins). Equal keys have equal marks, and an absent key has 0."""
    marks = np.empty((len(words), len(joins)), np.uint32)
    columns = np.array([column for join in joins for column in join.columns], np.int64)
    bounds = np.cumsum([0, *(len(join.columns) for join in joins)])
    tasks = spans(len(words), _ROWS_IN_A_TASK)
    in_threads(lambda span: _mark(words[span], columns, bounds, marks[span]), tasks, threads)
    return marks


def rows_with(marks: Marks, wanted: Marks, threads: int | None) -> Integers:
    """The rows of `marks`, of shape (rows, any), that hold a mark which is in `wanted`."""
    wanted = np.sort(wanted, axis=None)
    if not len(wanted):
        return np.empty(0, np.int64)
    sieve = np.zeros(1 << (len(wanted) // 4).bit_length(), np.uint64)
    _fill(sieve, wanted)
    found = np.zeros(len(marks), np.bool_)
    tasks = spans(len(marks), _ROWS_IN_A_TASK)
    in_threads(lambda span: _sift(marks[span], sieve, wanted, found[span]), tasks, threads)
    return np.flatnonzero(found)


@kernel
def _mark(words: Words, columns: Integers, bounds: Integers, marks: Marks) -> None:
    for row in range(len(words)):
        for join in range(marks.shape[1]):
            digest, present = np.uint64(join), True
            for place in range(bounds[join], bounds[join + 1]):
                word = words[row, columns[place]]
                present &= word != 0
                digest = (digest ^ digest >> np.uint64(32) ^ word) * _MIXER
            marks[row, join] = digest >> np.uint64(32) if present else np.uint64(0)


@kernel
def _bits(mark: np.uint32) -> np.uint64:
    """The four bits that a mark sets in its word of the sieve, which is a blocked Bloom filter."""
    mixed, bits = np.uint64(mark) * _MIXER, np.uint64(0)
    for shift in range(40, 64, 6):
        bits |= np.uint64(1) << (mixed >> np.uint64(shift) & np.uint64(63))
    return bits


@kernel
def _fill(sieve: Words, wanted: Marks) -> None:
    for mark in wanted:
        sieve[mark & (len(sieve) - 1)] |= _bits(mark)


@kernel
def _sift(marks: Marks, sieve: Words, wanted: Marks, found: Flags) -> None:
    mask = np.uint64(len(sieve) - 1)
    for row in range(len(marks)):
        for column in range(marks.shape[1]):
            mark = marks[row, column]
            bits = _bits(mark)
            if sieve[mark & mask] & bits != bits or found[row]:
                continue
            low, size = 0, len(wanted)
            while size > 1:
                half = size >> 1
                low += half * (wanted[low + half] <= mark)
                size -= half
            found[row] = wanted[low] == mark
