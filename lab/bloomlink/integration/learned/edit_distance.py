"""The edit distance in which swapping two neighbours is one edit: optimal string alignment.

It reads values where they lie, so that no Python string is made for each of millions of pairs.
"""

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.search.simd import prefetch
from bloomlink_owner.schemes.text import Text

_WORD = 64


def edits_apart(text: Text, left: Indexes, right: Indexes) -> Indexes:
    """Of two values that differ over more than 64 characters, the shorter is cut there."""
    apart, characters = np.empty(len(left), np.int32), np.frombuffer(text.characters, np.uint8)
    bounds = np.stack(
        [ends.take(side) for side in (left, right) for ends in (text.starts, text.stops)]
    )
    _align(characters, bounds, np.zeros(256, np.uint64), apart)
    return apart


@kernel
def _align(characters: Bytes, bounds: Integers, places: Words, apart: Indexes) -> None:
    """Hyyrö's bit-parallel method. `bounds` (4, pairs) holds each value's start and stop.

    `places` is zeros, in which each character gets a bit for each place that it has in one value.
    """
    one = np.uint64(1)
    for pair in range(len(apart)):
        for side in (0, 2):
            prefetch(characters, bounds[side, min(pair + 8, len(apart) - 1)])
        a, a_stop, b, b_stop = bounds[0, pair], bounds[1, pair], bounds[2, pair], bounds[3, pair]
        if a_stop - a > b_stop - b:
            a, a_stop, b, b_stop = b, b_stop, a, a_stop
        while a_stop - a > _WORD and characters[a] == characters[b]:
            a, b = a + 1, b + 1
        distance = length = min(a_stop - a, _WORD)
        for place in range(length):
            places[characters[np.uint64(a + place)]] |= one << np.uint64(place)
        last, rises = np.uint64(length - 1), ~np.uint64(0)
        falls = level = before = np.uint64(0)
        for place in range(b, b_stop):
            equal = places[characters[np.uint64(place)]]
            swapped = (~level & equal) << one & before
            level = ((equal & rises) + rises ^ rises) | equal | falls | swapped
            up, down = falls | ~(level | rises), level & rises
            distance += np.int64(up >> last & one) - np.int64(down >> last & one)
            up = up << one | one
            rises, falls, before = down << one | ~(level | up), up & level, equal
        for place in range(length):
            places[characters[np.uint64(a + place)]] = 0
        apart[pair] = distance
