"""One anchor's segments: its key, and field filters shuffled and masked by the same stream.

The mask hides a filter from all but records with an equal key. For those, the XOR of two filters
would name the pair of values, and alike under every key. The shuffle differs from key to key and
keeps the distance. It is not a uniform permutation: each bit reaches each place equally often, but
two bits reach only about half of the pairs of places. So the XOR shows a little beyond its weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from cryptography.hazmat.primitives.ciphers import CipherContext

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_owner.schemes.nicknames import write_tags
from bloomlink_owner.schemes.prf import aes

_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFF_FFFF)


@dataclass(frozen=True)
class Ingredients:
    """What every anchor draws on, for a block of rows."""

    digests: Words
    """Shape (terms, rows, 2): the keyed digest of each feature's value, or zeros."""
    filters: Words
    """Shape (fields, words, rows): each compared field's filter, unmasked."""
    formal: Mapping[str, Words]
    """By field, shape (rows, TAGS): the keyed digests of the formal names."""
    held: Flags
    """Shape (anchors, rows): whether the row has every feature of the key."""
    withheld: Flags
    """Shape (anchors, rows)."""
    fillers: Words
    """Shape (rows, 2): what stands for the features of a key that is withheld."""


@dataclass(frozen=True)
class Lock:
    """A row's stream is its key, four or five draws for each locked word, and two for its tags."""

    number: int
    key: bytes = field(repr=False)
    terms: Integers
    fields: Integers
    """Those that it locks."""
    start: int
    """The word of the key segment, which the locked segments follow."""
    blocks: Words
    """The blocks of the stream that it uses."""
    tags: tuple[str, int, int] | None
    """The field and the word of its nickname tags, and their first draw in those blocks."""

    @classmethod
    def of(cls, study: Study, number: int, key: bytes, terms: Integers, fields: list[str]) -> Self:
        anchor = study.anchors[number]
        starts = {each.kind: each.start for each in study.segments if each.source == number}
        draws = 1 + len(anchor.compare) * (5 * (study.locked_bits // 64) - 1)
        used = [*range(draws if study.locks else 1), *(draws, draws + 1) * bool(anchor.nicknames)]
        blocks, tags = sorted({draw // 2 for draw in used}), None
        if anchor.nicknames:
            draw = 2 * blocks.index(draws // 2) + draws % 2
            tags = anchor.nicknames, starts[SegmentKind.TAGS], draw
        locked = np.fromiter(map(fields.index, anchor.compare if study.locks else ()), np.int64)
        start = starts[SegmentKind.KEY]
        return cls(number, key, terms, locked, start, np.array(blocks, np.uint64), tags)

    def fill(self, given: Ingredients, cipher: CipherContext, rows: slice, out: Words) -> None:
        """`cipher` is the `block_cipher` of the key, and `out` (width, rows) has a word a line."""
        counters = np.empty((len(self.blocks), out.shape[1], 2), np.uint64)
        held, withheld = given.held[self.number, rows], given.withheld[self.number, rows]
        _count(
            given.digests, rows.start, self.terms, withheld, given.fillers, self.blocks, counters
        )
        stream = aes(cipher, counters)
        _lock(stream, held, given.filters, rows.start, self.fields, out[self.start :])
        if self.tags:
            name, word, draw = self.tags
            mask, factor = (stream[at // 2, :, at % 2] for at in (draw, draw + 1))
            write_tags(given.formal[name][rows], mask, factor, held, out[word])


@kernel
def _count(
    digests: Words,
    first: int,
    terms: Integers,
    withheld: Flags,
    fillers: Words,
    blocks: Words,
    counters: Words,
) -> None:
    """Sum the digests of an anchor's terms, and count up from each sum, as in counter mode.

    `counters` (blocks, n, 2) and `withheld` (n) are for the rows from `first`.
    """
    total = counters[0].reshape(-1)
    total[:] = 0
    for term in terms:
        own = digests[term, first:].reshape(-1)
        for i in range(len(total)):
            total[i] += own[i]
    own = fillers[first:].reshape(-1)
    for i in range(len(withheld)):
        if withheld[i]:
            total[2 * i], total[2 * i + 1] = own[2 * i], own[2 * i + 1]
    for block in range(1, len(blocks)):
        later, step = counters[block].reshape(-1), blocks[block]
        for i in range(len(total)):
            later[i] = total[i] + step * np.uint64(i & 1)


@kernel
def _lock(
    stream: Words, held: Flags, filters: Words, first: int, fields: Integers, out: Words
) -> None:
    """Write the keys and the locked words of the rows from `first`, as lines of `out` (words, n).

    A word's draws are: which bits to swap with the next word, if there is one; three for
    `_shuffled`; and a mask. Each loop runs along the rows, so that it compiles to vector code.
    """
    rows, words, at = len(held), filters.shape[1], 1
    keys, draws = out[0], _draws(stream, 0)
    for i in range(rows):
        keys[i] = draws[2 * i] * held[i]
    for place in range(len(fields)):
        own, ones = out[1 + place * words :], np.zeros(rows, np.uint64)
        for word in range(words):
            bits, given = own[word], filters[fields[place], word, first:]
            for i in range(rows):
                bits[i] = given[i]
                ones[i] |= given[i] * held[i]
        for word in range(words):
            bits = own[word]
            if word + 1 < words:
                following, draws, at = own[word + 1], _draws(stream, at), at + 1
                for i in range(rows):
                    swapped = (bits[i] ^ following[i]) & draws[2 * i]
                    bits[i] ^= swapped
                    following[i] ^= swapped
            a, b, c = _draws(stream, at), _draws(stream, at + 1), _draws(stream, at + 2)
            mask, at = _draws(stream, at + 3), at + 4
            for i in range(rows):
                locked = _shuffled(bits[i], a[2 * i], b[2 * i], c[2 * i]) ^ mask[2 * i]
                bits[i] = locked * (ones[i] != 0)


@kernel
def _draws(stream: Words, at: int) -> Words:
    """From `stream` (blocks, n, 2), an array whose item 2 × i is draw `at` of row i."""
    draws: Words = stream[at // 2].reshape(-1)[at % 2 :]
    return draws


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
