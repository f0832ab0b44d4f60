"""Hamming distances between segments, for all pairs or for listed ones."""

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.runtime.kernels import kernel, popcount
from bloomlink_common.study.segments import Segment

Matrix = NDArray[np.float32]


def signs(words: Words, bits: int) -> Matrix:
    """Each bit as 1 or -1, shape (rows, bits), and zeros for an absent segment."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    ones = np.unpackbits(octets, axis=1, count=bits, bitorder="little").astype(np.float32)
    ones *= 2
    ones -= 1
    ones[~words.any(axis=1)] = 0
    return ones


def all_signs(words: Words, segments: list[Segment]) -> Matrix:
    return np.hstack([signs(words[:, segment.words], segment.bits) for segment in segments])


def presence(words: Words, segments: list[Segment]) -> Flags:
    """Shape (rows, segments)."""
    return np.column_stack([words[:, segment.words].any(axis=1) for segment in segments])


def distances(words: Words, left: Integers, right: Integers) -> Integers:
    """The Hamming distance of each pair of rows."""
    counts = np.zeros(len(left), np.int64)
    _distances(words, left.astype(np.int64), right.astype(np.int64), counts)
    return counts


@kernel
def _distances(words: Words, left: Integers, right: Integers, counts: Integers) -> None:
    """`words` is (rows, words), and the others are (pairs,)."""
    for pair in range(len(counts)):
        for word in range(words.shape[1]):
            counts[pair] += popcount(words[left[pair], word] ^ words[right[pair], word])


def by_distance(left: Words, right: Words, table: Matrix) -> Matrix:
    """The table's entry for the Hamming distance of every pair, shape (left, right)."""
    out = np.empty((len(left), len(right)), np.float32)
    _by_distance(np.array(left, order="C"), np.array(right.T, order="C"), table, out)
    return out


@kernel
def _by_distance(left: Words, right: Words, table: Matrix, out: Matrix) -> None:
    """`left` is (n, words) and `right` is (words, m), so that the inner loop is SIMD."""
    counts = np.zeros(right.shape[1], np.int64)
    for i in range(len(left)):
        for word in range(len(right)):
            own = left[i, word]
            for j in range(len(counts)):
                counts[j] += popcount(own ^ right[word, j])
        for j in range(len(counts)):
            out[i, j] = table[np.uint64(counts[j])]
            counts[j] = 0
