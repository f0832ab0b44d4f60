"""One tree of the forest: a MultiBit tree that may split only on its own few bits.

Each row brings a 32-bit *piece* of its filter, beside its number in one word. Splitting then
moves 8 bytes a row and never touches the filters.
"""

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.simd import WORD_LANES, divide

_PIECE_BITS = 32
_MOST_PIECES = 8  # a node that uses up one piece takes the next
_NODE_SAMPLE = 48
_LOPSIDED = 6  # a bit splits a node badly if its rarer value is in under one row of so many
_CROWD = 2  # a node that cannot be split is cut into parts of at most so many leaves
_HIGH = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


def grow_tree(
    filters: Filters, rows: Indexes, tree: int, leaf_size: int, max_depth: int | None = None
) -> Leaves:
    """Sort some rows into the leaves of the numbered tree, keeping their order within each."""
    items = rows.astype(np.uint64)
    sizes = np.empty(len(rows) + 1, np.int64)
    stack = np.empty((_MOST_PIECES * _PIECE_BITS + 2, 4), np.int64)
    scratch = np.empty_like(items), np.empty(_PIECE_BITS, np.int32), stack
    depth = len(stack) - 2 if max_depth is None else min(max_depth, len(stack) - 2)
    shape = min(leaf_size, len(rows) + 1), depth
    count = _split(filters.words.view(np.uint32), tree, items, *shape, scratch, sizes)
    return Leaves(items.astype(np.int32), sizes[:count].copy())


@kernel
def _split(
    pieces: NDArray[np.uint32],
    tree: int,
    items: Words,
    leaf_size: int,
    max_depth: int,
    scratch: tuple[Words, Indexes, Integers],
    sizes: Integers,
) -> int:
    """Sort `items` into leaves, write their sizes and return their number.

    A node splits on the bit of its piece whose ones are nearest half of a sample of its rows.
    """
    spare, ones, stack = scratch
    width, one = pieces.shape[1], np.uint64(1)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, len(items), 0, 0
    waiting, leaves = 1, 0
    while waiting:
        waiting -= 1
        start, stop, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        used, size = stack[waiting, 3], stop - start
        if size <= leaf_size or depth >= max_depth:
            sizes[leaves] = size
            leaves += 1
            continue

        node = items[start:stop]
        sample = min(size, _NODE_SAMPLE)
        stride = size // sample
        while True:
            for bit in range(len(ones)):
                ones[bit] = 0
            for number in range(sample):
                piece = np.uint32(node[number * stride] >> _HIGH)
                for bit in range(_PIECE_BITS):
                    ones[bit] += np.int32(piece & np.uint32(1 << bit) != 0)
            rarer = match_bit = all_rarer = all_ones = 0
            for bit in range(_PIECE_BITS):
                count = min(ones[bit], sample - ones[bit])
                all_rarer, all_ones = all_rarer + count, all_ones + ones[bit]
                if count > rarer:
                    rarer, match_bit = count, bit
            # Sparse filters have no even bit either, but unlike a crowd they differ in their ones.
            splits = rarer * _LOPSIDED >= sample or all_rarer * _LOPSIDED > all_ones
            if splits or used == min(width, _MOST_PIECES):
                break
            column = (tree + used) % width
            for place in range(size):
                row = node[place] & _LOW
                node[place] = np.uint64(pieces[row, column]) << _HIGH | row
            used += 1

        if not splits:
            for part in range(0, size, _CROWD * leaf_size):
                sizes[leaves] = min(_CROWD * leaf_size, size - part)
                leaves += 1
            continue
        mask, moved, whole = one << np.uint64(match_bit) + _HIGH, 0, size & -WORD_LANES
        for place in range(0, whole, WORD_LANES):
            moved += divide(node, spare, (place, place - moved, moved), mask)
        for place in range(whole, size):
            node[place - moved] = spare[moved] = node[place]
            moved += spare[moved] & mask != 0
        ones_side = node[size - moved :]
        for place in range(moved):
            ones_side[place] = spare[place]
        middle = stop - moved
        for first, last in ((middle, stop), (start, middle)):
            stack[waiting, 0], stack[waiting, 1] = first, last
            stack[waiting, 2], stack[waiting, 3] = depth + 1, used
            waiting += 1
    return leaves
