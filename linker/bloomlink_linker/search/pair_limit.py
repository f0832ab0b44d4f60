"""The bound on what one row adds to a forest's pairs, however many trees find more."""

import numpy as np

from bloomlink_common.arrays import Floats, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.search.filters import Filters, dice_of_rows
from bloomlink_linker.search.pairs import PackedPairs


def prune(filters: Filters, pairs: PackedPairs, keep: int) -> tuple[PackedPairs, Floats]:
    """Of a sorted set, each row's best `keep` pairs with later rows, as the exact scan has them.

    Also each row's cutoff: the lowest Dice kept if it has no room for more, and otherwise 0.
    """
    kept, rows = np.empty_like(pairs), len(filters.words)
    cutoffs = np.zeros(rows)
    count = _prune(filters.words, pairs, np.empty(rows), np.empty(keep), kept, cutoffs)
    return kept[:count], cutoffs


@kernel
def _prune(
    words: Words, pairs: PackedPairs, dice: Floats, best: Floats, kept: PackedPairs, cutoffs: Floats
) -> int:
    keep = len(best)
    count = start = 0
    for stop in range(1, len(pairs) + 1):
        row = pairs[start] >> 32
        if stop < len(pairs) and pairs[stop] >> 32 == row:
            continue
        full, ties = stop - start >= keep, 0
        if full:
            for number in range(stop - start):
                value = dice[number] = dice_of_rows(words, row, pairs[start + number] & 0xFFFFFFFF)
                if number < keep or value > best[keep - 1]:
                    rank = min(number, keep - 1)
                    while rank and best[rank - 1] < value:
                        best[rank] = best[rank - 1]
                        rank -= 1
                    best[rank] = value
            cutoffs[row] = best[keep - 1]
            for rank in range(keep):
                ties += best[rank] == cutoffs[row]
        for number in range(stop - start):
            tied = full and dice[number] == cutoffs[row]
            ties -= tied
            if not full or dice[number] > cutoffs[row] or (tied and ties >= 0):
                kept[count] = pairs[start + number]
                count += 1
        start = stop
    return count
