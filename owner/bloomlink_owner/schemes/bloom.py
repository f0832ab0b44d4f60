"""Building Bloom filters: each distinct piece is hashed once, and each row ORs its pieces' bits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_owner.schemes.columns import Column
from bloomlink_owner.schemes.hashing import Hasher
from bloomlink_owner.schemes.tokens import Pieces


@dataclass(frozen=True)
class Source:
    """How one field reaches a segment."""

    field: str
    hasher: Hasher
    places: Integers
    """The bit that each position of the hasher sets, or -1 for one that is dropped."""
    needed: bool = False
    """Whether the segment is absent without this field."""


@dataclass(frozen=True)
class Bloom:
    """A segment that is the XOR of `layers` arrays of `words` words, in which sources set bits."""

    sources: tuple[Source, ...]
    words: int
    layers: int = 1

    def hashed(self, columns: Mapping[str, Column]) -> "Hashed":
        own = [columns[source.field] for source in self.sources]
        pieces = [column.pieces for column in own]
        firsts = np.cumsum([0, *(len(field.tokens) for field in pieces)])
        offsets = np.cumsum([0, *(len(field.held) for field in pieces)])
        values = np.cumsum([0, *(len(field.starts) for field in pieces)])
        masks = np.zeros((firsts[-1], self.layers * self.words), np.uint64)
        wanted = np.ones(len(own[0].places), np.bool_)
        for source, column, first in zip(self.sources, own, firsts, strict=False):
            _hash_pieces(source, column.pieces, masks[first:])
            if source.needed:
                wanted &= column.pieces.present[column.places]
        return Hashed(
            np.stack([column.places + at for column, at in zip(own, values, strict=False)], axis=1),
            wanted,
            np.concatenate([field.starts + at for field, at in zip(pieces, offsets, strict=False)]),
            np.concatenate([field.held for field in pieces]),
            firsts,
            masks,
            self.words,
        )


@dataclass(frozen=True)
class Hashed:
    """The bits of every piece that some rows hold."""

    values: Integers
    """Shape (rows, fields). It indexes `starts`, which indexes `held`."""
    wanted: Flags
    starts: Integers
    held: Indexes
    firsts: Integers
    """Where each field's pieces begin in `masks`."""
    masks: Words
    words: int

    def fill(self, rows: slice, out: Words, start: int) -> None:
        """XOR the segment of each of those rows into `out` (rows, width) from word `start`."""
        pieces = self.starts, self.held, self.firsts, self.masks
        _combine(self.values[rows], self.wanted[rows], *pieces, self.words, out, start)


def value_filters(hasher: Hasher, pieces: Pieces) -> Words:
    """Shape (words, values): each value's own filter."""
    masks = np.zeros((len(pieces.tokens), -(-hasher.length // 64)), np.uint64)
    _hash_pieces(Source("", hasher, np.arange(hasher.length)), pieces, masks)
    filters = np.empty((masks.shape[1], len(pieces.starts) - 1), np.uint64)
    for word, own in zip(np.ascontiguousarray(masks.T), filters, strict=True):
        _unite(pieces.starts, pieces.held, word, own)
    return filters


def _hash_pieces(source: Source, pieces: Pieces, masks: Words) -> None:
    counts = source.hasher.counts(pieces.tokens, pieces.parts)
    tokens, which = np.unique(pieces.tokens, return_inverse=True)
    depths = np.zeros(len(tokens), np.int64)
    np.maximum.at(depths, which, counts)
    places = source.places[source.hasher.positions(tokens, depths)]
    _set_bits(places, (np.cumsum(depths) - depths)[which], counts, masks)


@kernel
def _set_bits(places: Integers, starts: Integers, counts: Integers, masks: Words) -> None:
    """Set `counts[i]` bits in `masks[i]`: those in `places` from `starts[i]`."""
    for piece in range(len(starts)):
        for i in range(starts[piece], starts[piece] + counts[piece]):
            place = places[np.uint64(i)]
            if place >= 0:
                masks[piece, place >> 6] |= np.uint64(1) << np.uint64(place & 63)


@kernel
def _unite(starts: Integers, held: Indexes, masks: Words, out: Words) -> None:
    """For one word of each value's filter, OR the `masks` of its pieces."""
    for value in range(len(out)):
        bits = np.uint64(0)
        for i in range(starts[value], starts[value + 1]):
            bits |= masks[np.uint64(held[np.uint64(i)])]
        out[value] = bits


@kernel
def _combine(
    values: Integers,
    wanted: Flags,
    starts: Integers,
    held: Indexes,
    firsts: Integers,
    masks: Words,
    words: int,
    out: Words,
    start: int,
) -> None:
    """OR the masks of each wanted row's pieces together, and XOR the layers into `out`."""
    size = masks.shape[1]
    inner = np.empty(size, np.uint64)
    for row in range(len(wanted)):
        if not wanted[row]:
            continue
        for word in range(size):
            inner[word] = 0
        for field in range(values.shape[1]):
            value = np.uint64(values[row, field])
            first, last = firsts[field], starts[value + np.uint64(1)] - 1
            # Four pieces a pass: repeating the last one changes nothing.
            for i in range(starts[value], last + 1, 4):
                a = np.uint64(first + held[np.uint64(i)])
                b = np.uint64(first + held[np.uint64(min(i + 1, last))])
                c = np.uint64(first + held[np.uint64(min(i + 2, last))])
                d = np.uint64(first + held[np.uint64(min(i + 3, last))])
                for word in range(size):
                    inner[word] |= masks[a, word] | masks[b, word] | masks[c, word] | masks[d, word]
        for layer in range(0, size, words):
            for word in range(words):
                out[row, np.uint64(start + word)] ^= inner[np.uint64(layer + word)]
