"""Sets of pairs. A pair is one integer, so that a set is a sorted array."""

from collections.abc import Iterable

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_common.runtime.kernels import kernel

PackedPairs = Integers
"""The lower row in the high 32 bits, and the higher row in the low 32."""


def pack(first: Indexes, second: Indexes) -> PackedPairs:
    pairs = np.minimum(first, second).astype(np.int64)
    pairs <<= 32
    pairs |= np.maximum(first, second)
    return pairs


def unpack(pairs: PackedPairs) -> tuple[Indexes, Indexes]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def union(parts: Iterable[PackedPairs]) -> PackedPairs:
    """The pairs of all parts, sorted and each once."""
    pairs = np.concatenate([np.empty(0, np.int64), *parts])
    pairs.sort()
    return pairs[: _drop_repeats(pairs)]


@kernel
def _drop_repeats(pairs: PackedPairs) -> int:
    count, last = 0, -1
    for pair in pairs:
        pairs[np.uint64(count)] = pair
        count, last = count + (pair != last), pair
    return count


def within_blocks(rows: Integers, block: Indexes | Integers, reach: int) -> PackedPairs:
    """Each row with the next `reach` of its block. Rows come block by block, each ascending."""
    block = np.append(block, -1)
    found, places = [], np.arange(len(rows))
    for step in range(1, reach + 1):
        places = places[block[places] == block[places + step]]
        found.append(rows[places] << 32 | rows[places + step])
    return np.concatenate(found)


def among(pairs: PackedPairs, known: PackedPairs) -> Flags:
    """Which pairs are in the sorted set."""
    if not len(known):
        return np.zeros(len(pairs), np.bool_)
    found: Flags = known.take(np.searchsorted(known, pairs), mode="clip") == pairs
    return found
