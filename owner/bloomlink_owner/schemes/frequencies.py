"""How common each value is in an owner's own file, and so which keys it must not send.

A key's frequency is the product of its features', raised where two of them occur together more
often than by chance. Values are known by their keyed digests. Surprise is in quarters of a bit.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Bytes, Floats, Integers, Words
from bloomlink_common.runtime.kernels import kernel

MOST_SHARING = 0.015
"""A key is withheld if more other people of the study than this are expected to share it."""
STEPS_PER_BIT = 4
_RAREST = 2.0**-30
_TRUSTED_VALUES = 5
"""Good and Turing's estimate for a count takes over at so many values. With fewer, the count is
taken less its standard deviation, so that a small file proves little."""
_LEAST_SHAPE = 0.2
_LEAST_LIFT = 1.5
_FEWEST_SLOTS = 1 << 12
"""In a table that is nearly empty, a search seldom takes a second step."""
_TAG, _TAKEN = np.uint64(0xFFFFFF00), np.uint64(256)
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Slots = NDArray[np.uint32]
"""A hash table: in each slot, 24 bits of a digest above one byte."""


def frequencies(
    code: Words | Integers, person: Integers, sampled: float, issued: bool
) -> tuple[Floats, float]:
    """For each row's value and for an unseen one, the share of other people who have it.

    A `code` of 0 is missing, and the rows are the share `sampled` of their file. Counts are
    smoothed after Good and Turing. A value seen once counts as common only so far as the number
    seen twice proves it, and never if values are `issued` to be unique.
    """
    people, total = _people(code, person)
    if not total:
        return np.full(len(code), _RAREST), _RAREST
    rows = np.append(np.bincount(people, minlength=3), 0)
    counts = rows / np.arange(len(rows)).clip(1) * total / np.count_nonzero(code)
    counts[2] = max(counts[2] - 2 * counts[2] ** 0.5, 0)
    # A row outside the sample is one more holder of its value.
    others = np.arange(-1, len(counts) - 1)
    turing = np.append(counts[1:], 0) * (others + 2)
    smooth = (turing + _TRUSTED_VALUES * (others - others.clip(0) ** 0.5)) / (
        counts + _TRUSTED_VALUES
    )
    smooth[1] *= not issued
    share = np.maximum(smooth / total, _RAREST)
    return share[people + (sampled < 0.5)], float(share[1])


@dataclass(frozen=True)
class Frequencies:
    """The surprise of each of an anchored study's terms, and the lift of some pairs of them."""

    people: int
    """In the whole study."""
    unseen: Bytes
    """Shape (terms,): the surprise of a value that is not in its table."""
    pairs: Integers
    """Shape (pairs, 2)."""
    tables: tuple[Slots, ...]
    """One for each term, and then one for each pair."""
    shared: Slots | None = None
    """The keys that different people of the file are seen to share."""

    @classmethod
    def of(
        cls,
        digests: Words,
        issued: Sequence[bool],
        person: Integers,
        sampled: float,
        anchors: Sequence[Integers],
        people: int,
    ) -> Self:
        """From `digests` (terms, rows) of a sample, which are 0 where a value is missing."""
        shares, unseen = zip(
            *(
                frequencies(code, person, sampled, own)
                for code, own in zip(digests, issued, strict=True)
            ),
            strict=True,
        )
        usual = _steps(1 / np.array(unseen))
        tables = [
            _table(code, _steps(1 / share), default)
            for code, share, default in zip(digests, shares, usual, strict=True)
        ]
        pairs = []
        for a, b in sorted({pair for terms in anchors for pair in combinations(sorted(terms), 2)}):
            code = _paired(digests[a], digests[b])
            lift = _lift(code, person, shares[a] * shares[b])
            if (lift >= _LEAST_LIFT).any():
                pairs.append((a, b))
                tables.append(_table(code, _steps(np.where(lift >= _LEAST_LIFT, lift, 1)), 0))
        return cls(people, usual, np.array(pairs, np.int64).reshape(-1, 2), tuple(tables))

    def withholding(self, keys: Words) -> Self:
        """With these keys taken for common, each given as the sum of its terms' digests."""
        return replace(self, shared=_table(keys, np.ones(len(keys), np.uint8), 0))

    def steps(self, digests: Iterable[Words]) -> list[Bytes]:
        """For each term, the surprise of each of its digests."""
        return [*map(_look_up, self.tables, digests, self.unseen)]

    def rarity(
        self, digests: Words, anchors: Sequence[Integers], steps: Sequence[Bytes] = ()
    ) -> NDArray[np.int16]:
        """Shape (anchors, rows): the surprise of each key, less what it needs to be sent.

        `steps` are those of the digests, if they are known already.
        """
        surprise = steps or self.steps(digests)
        lifts = {
            (a, b): _look_up(table, _paired(digests[a], digests[b]), 0)
            for (a, b), table in zip(self.pairs.tolist(), self.tables[len(digests) :], strict=True)
        }
        needed = round(STEPS_PER_BIT * math.log2(self.people / MOST_SHARING))
        rarity = np.full((len(anchors), digests.shape[1]), -needed, np.int16)
        for own, terms in zip(rarity, map(sorted, anchors), strict=True):
            for place, term in enumerate(terms):
                own += surprise[term]
                if raised := [lifts[a, term] for a in terms[:place] if (a, term) in lifts]:
                    own -= np.maximum.reduce(raised)
            if self.shared is not None:
                own[_look_up(self.shared, digests[terms].sum(axis=0), 0) > 0] = -needed
        return rarity

    def surprise(self, digests: Words) -> Floats:
        """Shape (terms, rows), in bits."""
        return np.array(self.steps(digests)) / STEPS_PER_BIT


def _people(code: Words | Integers, person: Integers) -> tuple[Integers, int]:
    """For each row, how many people have its value, and how many values people hold in all."""
    people = np.zeros(len(code), np.int64)
    total = _count_people(code.astype(np.uint64), person, people)
    return people, total


def _lift(code: Words, person: Integers, independent: Floats) -> Floats:
    """How much likelier than by chance each row's two values are to go together.

    Lifts are taken to follow a gamma distribution, whose shape is fitted to the total count. So
    where two features are independent, a few chance meetings lift nothing. Nor does one meeting
    ever, which may be a relative or a person's second row.
    """
    people, total = _people(code, person)
    others, expected = np.maximum(people - 1, 0), independent * total * (code != 0)
    excess = others.sum() / (expected.sum() + 1) - 1
    shape = max(1 / max(excess, 0.05), _LEAST_SHAPE)
    lift: Floats = (others * (others > 1) + shape) / (expected + shape)
    return lift


@kernel
def _paired(a: Words, b: Words) -> Words:
    paired = np.empty(len(a), np.uint64)
    for i in range(len(a)):
        paired[i] = (a[i] * _MIXER + b[i]) * ((a[i] != 0) & (b[i] != 0))
    return paired


def _steps(ratio: Floats) -> Bytes:
    steps: Bytes = (STEPS_PER_BIT * np.log2(ratio)).round().clip(0, 255).astype(np.uint8)
    return steps


def _table(code: Words, values: Bytes, default: int) -> Slots:
    kept = (code != 0) & (values != default)
    ordered = np.sort(code[kept])
    count = len(ordered[:1]) + np.count_nonzero(ordered[1:] != ordered[:-1])
    slots = np.zeros(max(4 << int(count).bit_length(), _FEWEST_SLOTS), np.uint32)
    _insert(slots, code[kept], values[kept])
    return slots


def _look_up(slots: Slots, code: Words, default: int) -> Bytes:
    values = np.full(len(code), default, np.uint8)
    _find(slots, np.ascontiguousarray(code), values)
    return values


@kernel
def _count_people(code: Words, person: Integers, people: Integers) -> int:
    """Fill `people` with the distinct persons of each row's code. Rows come person by person."""
    size = 4
    while size < 2 * len(code):
        size *= 2
    first, count = np.full(size, -1, np.int32), np.zeros(size, np.int32)
    latest, total = np.full(size, -1, np.int32), 0
    for row in range(len(code)):
        if code[row]:
            slot = np.int64(code[row] * _MIXER >> np.uint64(32)) & (size - 1)
            while first[slot] >= 0 and code[first[slot]] != code[row]:
                slot = (slot + 1) & (size - 1)
            new = latest[slot] != person[row]
            first[slot], latest[slot], people[row] = row, person[row], slot
            count[slot] += new
            total += new
    for row in range(len(code)):
        people[row] = count[people[row]] if code[row] else 0
    return total


@kernel
def _insert(slots: Slots, code: Words, values: Bytes) -> None:
    for i in range(len(code)):
        slots[_slot(slots, code[i])] = code[i] & _TAG | _TAKEN | values[i]


@kernel
def _find(slots: Slots, code: Words, values: Bytes) -> None:
    for i in range(len(code)):
        found = slots[_slot(slots, code[i])]
        values[i] = found & 255 | values[i] * (found == 0)


@kernel
def _slot(slots: Slots, code: np.uint64) -> np.uint64:
    """The code's slot, or else an empty one. Its one branch is seldom taken in either case."""
    mask = np.uint64(len(slots) - 1)
    slot = code >> np.uint64(32) & mask
    while (slots[slot] != 0) & (slots[slot] & _TAG != code & _TAG | _TAKEN):
        slot = slot + np.uint64(1) & mask
    return slot
