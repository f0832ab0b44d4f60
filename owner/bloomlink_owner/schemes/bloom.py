"""Building Bloom filters: each distinct piece is hashed once, and each row ORs its pieces' bits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel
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

    def fill(self, fields: Mapping[str, Pieces], out: Words, start: int) -> None:
        """Write each row's segment into `out` (rows, width) from word `start`."""
        pieces = [fields[source.field] for source in self.sources]
        firsts = np.cumsum([0, *(len(field.tokens) for field in pieces)])
        offsets = np.cumsum([0, *(len(field.held) for field in pieces)])
        masks = np.zeros((firsts[-1], self.layers * self.words), np.uint64)
        wanted = np.ones(len(out), np.bool_)
        for source, field, first in zip(self.sources, pieces, firsts, strict=False):
            _hash_pieces(source, field, masks[first:])
            if source.needed:
                wanted &= field.present
        _combine(
            np.stack([field.starts + at for field, at in zip(pieces, offsets, strict=False)]),
            np.concatenate([field.held for field in pieces]),
            firsts,
            masks,
            wanted,
            np.empty(masks.shape[1], np.uint64),
            self.words,
            out,
            start,
        )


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
def _combine(
    starts: Integers,
    held: Indexes,
    firsts: Integers,
    masks: Words,
    wanted: Flags,
    inner: Words,
    words: int,
    out: Words,
    start: int,
) -> None:
    """OR the masks of each wanted row's pieces into `inner`, and XOR its layers into `out`.

    `starts` (fields, rows + 1) indexes `held`, and field f's masks begin at `firsts[f]`.
    """
    size = len(inner)
    for row in range(len(wanted)):
        if not wanted[row]:
            continue
        for word in range(size):
            inner[word] = 0
        for field in range(len(starts)):
            first, last = firsts[field], starts[field, row + 1] - 1
            # Four pieces a pass: repeating the last one changes nothing.
            for i in range(starts[field, row], last + 1, 4):
                a = np.uint64(first + held[np.uint64(i)])
                b = np.uint64(first + held[np.uint64(min(i + 1, last))])
                c = np.uint64(first + held[np.uint64(min(i + 2, last))])
                d = np.uint64(first + held[np.uint64(min(i + 3, last))])
                for word in range(size):
                    inner[word] |= masks[a, word] | masks[b, word] | masks[c, word] | masks[d, word]
        for layer in range(0, size, words):
            for word in range(words):
                out[row, np.uint64(start + word)] ^= inner[np.uint64(layer + word)]
