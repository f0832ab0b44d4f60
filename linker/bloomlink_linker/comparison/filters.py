"""Comparing Bloom filters by the ones that they share."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Floats, Indexes, Integers, Levels, Words
from bloomlink_common.runtime.kernels import kernel, popcount
from bloomlink_common.study.agreement import CLOSE, EQUAL, LEVELS, NEAR, UNKNOWN, agreement_level
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import Segment
from bloomlink_linker.comparison.comparator import Comparator, Fields, Vectors
from bloomlink_linker.comparison.term_frequencies import (
    OWN_RECORDS,
    Bits,
    fill_rarity,
    value_rarity,
)
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.filters import fetch_ahead

COUNTED_RECORDS = 1 << 17
_NO_PLANES = np.empty((0, 0), np.uint64)
_RANDOM_PAIRS, _STATED_PAIRS = 1 << 16, 1 << 11
"""The u of unequal values is measured on so many pairs, and the study's counts as so many."""


@dataclass(frozen=True)
class RecordFilters:
    """The one filter of `clk` and `rlb`, which shows no field and so gives no vector."""

    study: Study
    words: Words
    absent_weight = Comparator.absent_weight

    def records(self, pairs: Pairs) -> Pairs:
        """The two records that stand for each pair of nodes."""
        return pairs

    def overlaps(self, pairs: Pairs, planes: Words = _NO_PLANES) -> Indexes:
        return overlaps(self.words, self.study.segments[0], self.records(pairs), planes)

    def differences(self, pairs: Pairs) -> Integers:
        """For each bit of the filter, the number of the pairs that differ in it."""
        left, right = self.records(pairs).sides(self.words[:, self.study.segments[0].words])
        bits = np.unpackbits((left ^ right).view(np.uint8), axis=1, bitorder="little")
        counts: Integers = bits.sum(axis=0, dtype=np.uint16).astype(np.int64)
        return counts


class FieldFilters(Comparator):
    """The filters of `abf`, one for each field."""

    def __init__(self, study: Study, words: Words, sample: Words) -> None:
        """Equal filters are equal values, so a `sample` of all records shows how common each is."""
        self.fields = Fields.stated(study.fields, study.households, relatives_found=1)
        self._segments, self._words = study.segments, words
        self._study, self._frequencies = study, []
        for segment in study.segments:
            own = sample[:COUNTED_RECORDS, segment.start]
            values, records = np.unique(own[own != 0], return_counts=True)
            field = self.fields.names.index(segment.features[0])
            stated = self.fields.u[field, EQUAL]
            equal, rarity = value_rarity(
                np.append(records, 0), self.fields.kinds[field], -np.log2(stated)
            )
            rarity += np.log2(stated / equal)
            np.maximum(rarity, 0, out=rarity, where=np.append(records, 0) <= OWN_RECORDS)
            self._frequencies.append((values, rarity))
        if len(sample):
            self._measure_u(sample[:COUNTED_RECORDS])

    def _measure_u(self, sample: Words) -> None:
        """A study states u for short locked filters, in which strangers are alike more often."""
        random = np.random.default_rng(0)
        size = 2, min(_RANDOM_PAIRS, len(sample) ** 2 // 2)
        levels = self._levels(sample, Pairs(*random.integers(len(sample), size=size, dtype="i4")))
        telling = self.fields.u[:, : NEAR + 1].sum(axis=1) < 1 / 16
        alike = (levels >= EQUAL) & (levels <= NEAR) & telling
        for u, own in zip(self.fields.u, levels[alike.sum(axis=1) < 3].T, strict=True):
            counts = np.bincount(own + 1, minlength=LEVELS + 1)[1 + CLOSE :]
            unequal = counts + _STATED_PAIRS * u[CLOSE:]
            u[CLOSE:] = unequal / unequal.sum() * (1 - u[EQUAL])

    def _levels(self, words: Words, pairs: Pairs) -> Levels:
        levels = np.full((len(pairs), len(self.fields.names)), UNKNOWN, np.int8)
        for segment in self._segments:
            found = correlation(overlaps(words, segment, pairs), segment.bits)
            level = np.where(np.isnan(found), UNKNOWN, agreement_level(np.nan_to_num(found)))
            levels[:, self.fields.names.index(segment.features[0])] = level
        return levels

    def without_counts(self) -> Comparator:
        return FieldFilters(self._study, self._words, self._words[:0])

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        vectors.levels[:] = self._levels(self._words, pairs)
        self.fields.keep_finest(vectors.levels)
        rarity = dict.fromkeys(self.fields.names, np.zeros(len(pairs), np.float32))
        for segment, (values, of_value) in zip(self._segments, self._frequencies, strict=True):
            rarity[segment.features[0]] = np.minimum(
                *(
                    _look_up(values, of_value, own)
                    for own in pairs.sides(self._words[:, segment.start])
                )
            )
        fill_rarity(vectors, rarity.values())


def _look_up(values: Words, of_value: Bits, wanted: Words) -> Bits:
    """The last of `of_value` is for a value that is not among the sorted `values`."""
    if not len(values):
        return np.zeros(len(wanted), np.float32)
    place = np.searchsorted(values, wanted)
    return of_value[np.where(values.take(place, mode="clip") == wanted, place, -1)]


def overlaps(words: Words, segment: Segment, pairs: Pairs, planes: Words = _NO_PLANES) -> Indexes:
    """Shape (4, pairs): the ones in the left segment, in the right, and in both, and the weight of
    the bits that differ. Plane k holds binary digit k of each bit's weight.
    """
    counts = np.empty((4, len(pairs)), np.int32)
    _count_ones(words, segment.start, segment.stop, pairs.left, pairs.right, planes, counts)
    return counts


def dice(counts: Indexes) -> Floats:
    similarity: Floats = 2 * counts[2] / np.maximum(counts[0] + counts[1], 1)
    return similarity


def correlation(counts: Indexes, bits: int) -> Floats:
    """Dice's excess over chance: 0 for unrelated segments, 1 for equal ones, NaN if absent."""
    chance = 2.0 * counts[0] * counts[1] / bits / np.maximum(counts[0] + counts[1], 1)
    excess = (dice(counts) - chance) / np.maximum(1 - chance, 1e-9)
    return np.where((counts[0] > 0) & (counts[1] > 0), excess, np.nan)


def noise(segment: Segment) -> float:
    """The standard deviation of the correlation of unrelated diffused segments."""
    return float(segment.bits**-0.5)


@kernel
def _count_ones(
    words: Words,
    start: int,
    stop: int,
    left: Indexes,
    right: Indexes,
    planes: Words,
    counts: Indexes,
) -> None:
    for pair in range(len(left)):
        fetch_ahead(words, left, pair, start, stop)
        fetch_ahead(words, right, pair, start, stop)
        a, b = np.uint64(left[pair]), np.uint64(right[pair])
        in_left = in_right = in_both = weight = 0
        for place in range(stop - start):
            word = np.uint64(start + place)
            in_left += popcount(words[a, word])
            in_right += popcount(words[b, word])
            in_both += popcount(words[a, word] & words[b, word])
        for digit in range(len(planes)):
            for place in range(planes.shape[1]):
                word = np.uint64(start + place)
                weight += (
                    popcount((words[a, word] ^ words[b, word]) & planes[digit, place]) << digit
                )
        counts[0, pair], counts[1, pair], counts[2, pair] = in_left, in_right, in_both
        counts[3, pair] = weight
