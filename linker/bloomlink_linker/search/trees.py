"""One tree of the forest: a MultiBit tree that may split only on its own random few bits.

Each row brings those bits as a 32-bit *sketch*, beside its number in one word. Splitting then
moves 8 bytes a row and never touches the filters.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.plan import Scan
from bloomlink_linker.search.sample import spread
from bloomlink_linker.search.simd import prefetch

_SKETCH_BITS = 32
_SKETCHES = 8  # a node that uses up one sketch takes the next
_NODE_SAMPLE = 48
_LOPSIDED = 6  # a bit splits a node badly if its rarer value is in under one row of so many
_CROWD = 2  # a node that cannot be split is cut into pieces of at most so many leaves
_BIT_SAMPLE = 2048
_HIGH = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


@dataclass(frozen=True)
class Seeds:
    """What decides a forest's trees, so that any machine can grow any of them on any rows."""

    usable: Flags
    """Shape (2 × width, 32): the bits even enough to split on."""
    leaf_size: int
    max_depth: int

    @classmethod
    def of(cls, filters: Filters, leaf_size: int, max_depth: int | None = None) -> Self:
        sample = filters.words[spread(filters.present, _BIT_SAMPLE)].view(np.uint8)
        ones = np.unpackbits(sample, axis=1, bitorder="little").sum(axis=0, dtype=np.int64)
        rarer = np.minimum(ones, len(sample) - ones).reshape(-1, _SKETCH_BITS)
        usable = rarer >= 0.75 * np.median(rarer, axis=0).clip(1, None)
        usable |= ~usable.any(axis=0)
        most = _SKETCHES * _SKETCH_BITS
        return cls(usable, leaf_size, most if max_depth is None else max_depth)

    def masks(self, tree: int) -> Words:
        """Shape (sketches, width): for each place in a sketch, one bit of the filter.

        Trees take the bits in turn, since two that share none miss the fewest pairs together.
        """
        halves, places = self.usable.shape
        counts = self.usable.sum(axis=0)
        rounds, turns = np.divmod(tree, counts)
        masks = np.zeros((_SKETCHES, halves), np.uint32)
        for place in range(places):
            shuffle = np.random.default_rng([place, rounds[place]])
            order = shuffle.permutation(np.flatnonzero(self.usable[:, place]))
            for sketch in range(_SKETCHES):
                masks[sketch, order[(turns[place] + sketch) % len(order)]] |= 1 << place
        return masks.view(np.uint64)


def leaf_size_for(scan: Scan) -> int:
    """Diffused pairs are fainter, so each split loses more of them, and larger leaves pay."""
    return 512 if scan.diffused else 256


def grow_tree(filters: Filters, rows: Indexes, seeds: Seeds, tree: int) -> Leaves:
    """Sort some present rows, given in ascending order, into the leaves of the numbered tree."""
    items = rows.astype(np.uint64)
    sizes = np.empty(len(rows) + 1, np.int64)
    stack = np.empty((_SKETCHES * _SKETCH_BITS + 2, 4), np.int64)
    scratch = np.empty_like(items), np.empty(_SKETCH_BITS, np.int32), stack
    shape = min(seeds.leaf_size, len(rows) + 1), min(seeds.max_depth, len(stack))
    count = _split(filters.words, seeds.masks(tree), items, *shape, scratch, sizes)
    return Leaves(items.astype(np.int32), sizes[:count].copy())


@kernel
def _split(
    words: Words,
    masks: Words,
    items: Words,
    leaf_size: int,
    max_depth: int,
    scratch: tuple[Words, Indexes, Integers],
    sizes: Integers,
) -> int:
    """Sort `items` into leaves, write their sizes and return their number.

    A node splits on the bit of its sketch whose ones are nearest half of a sample of its rows.
    """
    spare, ones, stack = scratch
    width, one = words.shape[1], np.uint64(1)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, len(items), 0, 0
    waiting, leaves = 1, 0
    while waiting:
        waiting -= 1
        start, stop, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        sketches, size = stack[waiting, 3], stop - start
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
                sketch = np.uint32(node[number * stride] >> _HIGH)
                for bit in range(_SKETCH_BITS):
                    ones[bit] += np.int32(sketch & np.uint32(1 << bit) != 0)
            rarer = match_bit = all_rarer = all_ones = 0
            for bit in range(_SKETCH_BITS):
                count = min(ones[bit], sample - ones[bit])
                all_rarer, all_ones = all_rarer + count, all_ones + ones[bit]
                if count > rarer:
                    rarer, match_bit = count, bit
            # Sparse filters have no even bit either, but unlike a crowd they differ in their ones.
            splits = rarer * _LOPSIDED >= sample or all_rarer * _LOPSIDED > all_ones
            if splits or sketches == len(masks):
                break
            for place in range(size):
                prefetch(words, np.int64(node[min(place + 16, size - 1)] & _LOW) * width)
                row, mixed = node[place] & _LOW, np.uint64(0)
                for column in range(width):
                    mixed |= words[row, column] & masks[sketches, column]
                node[place] = (mixed | mixed << _HIGH) & ~_LOW | row
            sketches += 1

        if not splits:
            for piece in range(0, size, _CROWD * leaf_size):
                sizes[leaves] = min(_CROWD * leaf_size, size - piece)
                leaves += 1
            continue
        shift, kept, moved = np.uint64(match_bit) + _HIGH, np.uint64(0), np.uint64(0)
        for place in range(size):
            item = node[place]
            node[kept] = spare[moved] = item
            moved += item >> shift & one
            kept += ~item >> shift & one
        for place in range(np.int64(moved)):
            node[kept + np.uint64(place)] = spare[place]
        middle = start + np.int64(kept)
        for first, last in ((middle, stop), (start, middle)):
            stack[waiting, 0], stack[waiting, 1] = first, last
            stack[waiting, 2], stack[waiting, 3] = depth + 1, sketches
            waiting += 1
    return leaves
