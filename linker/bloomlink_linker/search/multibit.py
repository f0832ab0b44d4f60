"""The MultiBit tree: Algorithm 1 of Orrico and others, for any number of parties."""

import hashlib

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves

LEAF_SIZE = 128


def multibit_leaves(
    filters: Filters, party: Bytes, leaf_size: int | None, max_depth: int | None
) -> Leaves:
    """Build the tree on the largest party, and send every row of every party down to its leaf."""
    rows = filters.present.copy()
    indexed = (party == _largest_party(filters, party)).astype(np.uint8)
    sizes = np.empty(len(rows) + 1, np.int64)
    bits = 64 * filters.words.shape[1]
    depth = bits if max_depth is None else min(max_depth, bits)
    scratch = np.empty_like(rows), np.empty(bits, np.int32), np.empty((bits + 2, 3), np.int64)
    count = _grow(filters.words, indexed, rows, leaf_size or LEAF_SIZE, depth, scratch, sizes)
    return Leaves(rows, sizes[:count].copy())


def _largest_party(filters: Filters, party: Bytes) -> int:
    """Ties go by content, so that the order of the parties decides nothing."""
    sizes = np.bincount(party, minlength=1)
    tied = np.flatnonzero(sizes == sizes.max()).tolist()
    if len(tied) == 1:
        return int(tied[0])
    return int(min(tied, key=lambda one: hashlib.sha256(filters.words[party == one].data).digest()))


@kernel
def _grow(
    words: Words,
    indexed: Bytes,
    rows: Indexes,
    leaf_size: int,
    max_depth: int,
    scratch: tuple[Indexes, Indexes, Integers],
    sizes: Integers,
) -> int:
    """Sort `rows` into leaves, write their sizes and return their number.

    A node splits on its match bit: the first whose count of ones, among the node's indexed rows,
    is nearest half of them.
    """
    spare, ones, stack = scratch
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(rows), 0
    waiting, leaves = 1, 0
    while waiting:
        waiting -= 1
        start, stop, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        size = 0
        for place in range(start, stop):
            size += indexed[rows[place]]
        match_bit, imbalance = -1, size
        if size > leaf_size and depth < max_depth:
            for bit in range(len(ones)):
                ones[bit] = 0
            for place in range(start, stop):
                if indexed[rows[place]]:
                    for column in range(words.shape[1]):
                        word = words[rows[place], column]
                        for bit in range(64):
                            ones[np.uint64(64 * column + bit)] += np.int32(word >> bit & 1)
            for bit in range(len(ones)):
                if abs(2 * ones[bit] - size) < imbalance:
                    match_bit, imbalance = bit, abs(2 * ones[bit] - size)
        if match_bit < 0:
            sizes[leaves] = stop - start
            leaves += 1
            continue
        middle, moved = start, 0
        for place in range(start, stop):
            row = rows[place]
            one = 1 if words[row, match_bit // 64] >> match_bit % 64 & 1 else 0
            rows[middle] = spare[moved] = row
            middle, moved = middle + 1 - one, moved + one
        for place in range(moved):
            rows[middle + place] = spare[place]
        for first, last in ((middle, stop), (start, middle)):
            stack[waiting, 0], stack[waiting, 1], stack[waiting, 2] = first, last, depth + 1
            waiting += 1
    return leaves
