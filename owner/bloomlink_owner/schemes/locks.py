"""One anchor's segments: its key, and field filters shuffled and masked by the same stream.

The mask hides a filter from all but records with an equal key. For those, the XOR of two filters
would name the pair of values, and alike under every key. The shuffle differs from key to key and
keeps the distance. It is not a uniform permutation: each bit reaches each place equally often, but
two bits reach only about half of the pairs of places. So the XOR shows a little beyond its weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.ciphers import CipherContext

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_owner.schemes.nicknames import write_tags
from bloomlink_owner.schemes.prf import aes

_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFF_FFFF)


@dataclass(frozen=True)
class Ingredients:
    """What every anchor draws on, for a block of rows."""

    digests: Words
    """Shape (terms, rows, 2): the keyed digest of each feature's value."""
    present: Flags
    """Shape (terms, rows)."""
    filters: Words
    """Shape (rows, fields × words): each compared field's filter, unmasked."""
    formal: Mapping[str, Words]
    """By field, shape (rows, TAGS): the keyed digests of the formal names."""
    fillers: Words
    """Shape (rows, 2): what stands for the features of a key that is withheld."""


@dataclass(frozen=True)
class Lock:
    key: bytes = field(repr=False)
    terms: Integers
    fields: Integers
    words: int
    """The length of a locked segment."""
    start: int
    """The word of the key segment, which the locked segments follow."""
    nicknames: str | None

    def fill(
        self, given: Ingredients, withheld: Flags, cipher: CipherContext, rows: slice, out: Words
    ) -> None:
        """`cipher` is the `block_cipher` of the key."""
        draws = 1 + len(self.fields) * (5 * self.words - 1) + 2 * bool(self.nicknames)
        counters = np.empty((rows.stop - rows.start, draws + draws % 2), np.uint64)
        keyed = np.empty(len(counters), np.bool_)
        _count(
            given.digests,
            given.present,
            self.terms,
            withheld,
            given.fillers,
            rows.start,
            counters,
            keyed,
        )
        stream = aes(cipher, counters)
        _lock(stream, keyed, given.filters[rows], self.fields, self.words, out[rows], self.start)
        if self.nicknames:
            keys, tags = (
                out[rows, self.start],
                out[rows, self.start + 1 + len(self.fields) * self.words],
            )
            write_tags(given.formal[self.nicknames][rows], stream[:, draws - 2 : draws], keys, tags)


@kernel
def _count(
    digests: Words,
    present: Flags,
    terms: Integers,
    withheld: Flags,
    fillers: Words,
    first: int,
    counters: Words,
    keyed: Flags,
) -> None:
    """Sum the digests of an anchor's terms, and count up from each sum, as in counter mode.

    `counters` (n, 2 × blocks) and `keyed` (n) are for the rows from `first`.
    """
    for i in range(len(keyed)):
        low, high, whole, row = np.uint64(0), np.uint64(0), True, np.uint64(first + i)
        for t in range(len(terms)):
            term = np.uint64(terms[t])
            low += digests[term, row, 0]
            high += digests[term, row, 1]
            whole &= present[term, row]
        keyed[i] = whole
        if withheld[row]:
            low, high = fillers[row, 0], fillers[row, 1]
        for block in range(counters.shape[1] // 2):
            counters[i, np.uint64(2 * block)] = low
            counters[i, np.uint64(2 * block + 1)] = high + np.uint64(block)


@kernel
def _lock(
    stream: Words,
    keyed: Flags,
    filters: Words,
    fields: Integers,
    words: int,
    out: Words,
    start: int,
) -> None:
    """A row's `stream` is its key and then, for each word of each field, four or five draws.

    They are: which bits to swap with the next word, if there is one; three for `_shuffled`; a mask.
    """
    for row in range(len(keyed)):
        if not keyed[row]:
            continue
        out[row, start] = stream[row, 0]
        for i in range(len(fields)):
            source, target, at = fields[i] * words, start + 1 + i * words, 1 + i * (5 * words - 1)
            ones = bits = filters[row, np.uint64(source)]
            for word in range(words):
                following = np.uint64(0)
                if word + 1 < words:
                    following = filters[row, np.uint64(source + word + 1)]
                    ones |= following
                    swapped = (bits ^ following) & stream[row, np.uint64(at)]
                    bits, following, at = bits ^ swapped, following ^ swapped, at + 1
                out[row, np.uint64(target + word)] = stream[row, np.uint64(at + 3)] ^ _shuffled(
                    bits,
                    stream[row, np.uint64(at)],
                    stream[row, np.uint64(at + 1)],
                    stream[row, np.uint64(at + 2)],
                )
                bits, at = following, at + 4
            if not ones:
                for word in range(words):
                    out[row, target + word] = 0


@kernel
def _shuffled(bits: np.uint64, a: np.uint64, b: np.uint64, c: np.uint64) -> np.uint64:
    """A butterfly network of 6 × 32 random switches, which sends each bit to any place alike.

    Each stage swaps some bits of the two halves, and then turns the upper half.
    """
    low, high, turn = bits & _LOW, bits >> _HALF, np.uint64(1)
    for switches in (a, a >> _HALF, b, b >> _HALF, c, c >> _HALF):
        swapped = (low ^ high) & switches
        low, high = low ^ swapped, high ^ swapped
        high = (high << turn | high >> (_HALF - turn)) & _LOW
        turn += turn
    return low | high << _HALF
