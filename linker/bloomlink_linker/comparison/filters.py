"""How well two records agree on each field, as far as their segments show."""

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers, Levels, Words
from bloomlink_common.runtime.kernels import kernel, popcount
from bloomlink_common.study.agreement import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    UNKNOWN,
    agreement_level,
    levels_by_distance,
)
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import Segment, SegmentKind
from bloomlink_common.study.vocabulary import MOST_OF_A_DATE, Scheme, settles, split_feature
from bloomlink_linker.search.simd import prefetch

_NOISE_DEVIATIONS = 4.5
"""Below this many deviations of its noise, a diffused segment's correlation shows nothing."""


def overlaps(words: Words, segment: Segment, left: Indexes, right: Indexes) -> Indexes:
    """Shape (3, pairs): the ones in the left segment, in the right, and in both."""
    counts = np.empty((3, len(left)), np.int32)
    _count_ones(words, segment.start, segment.stop, left, right, counts)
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


def compare(study: Study, words: Words, left: Indexes, right: Indexes) -> tuple[Levels, Bytes]:
    """Each pair's levels (pairs, fields), and how many keys both hold and both share (2, pairs)."""
    keys = np.zeros((2, len(left)), np.uint8)
    levels = np.full((len(left), len(study.fields)), UNKNOWN, np.int8)
    if study.scheme is Scheme.ABF:
        for segment in study.segments:
            found = correlation(overlaps(words, segment, left, right), segment.bits)
            levels[:, _column(study, segment.features[0])] = _known_level(found)
        return levels, keys
    by_distance = levels_by_distance(study.locked_bits)
    _unlock(words, left, right, *_locks(study), by_distance, levels, keys)
    keyless = np.flatnonzero((levels == UNKNOWN).all(axis=1))
    levels[keyless] = _blurred(study, words, left[keyless], right[keyless])
    return levels, keys


def _column(study: Study, name: str) -> int:
    return list(study.kinds).index(name)


def _known_level(found: Floats) -> Levels:
    return np.where(np.isnan(found), np.int8(UNKNOWN), agreement_level(np.nan_to_num(found)))


def _locks(study: Study) -> tuple[Integers, Integers, Levels]:
    """Each anchor's key word and, for each field, its locked word and what equal keys ensure."""
    keys = np.zeros(len(study.anchors), np.int64)
    starts = np.zeros((len(keys), len(study.fields)), np.int64)
    worst = np.full(starts.shape, DIFFERENT, np.int8)
    for segment in study.segments:
        if segment.kind is SegmentKind.LOCKED:
            starts[segment.source, _column(study, segment.features[0])] = segment.start
        elif segment.kind is SegmentKind.KEY:
            keys[segment.source] = segment.start
            for name, form in map(split_feature, segment.features):
                if settles(study.kinds[name], form):
                    worst[segment.source, _column(study, name)] = EQUAL
                elif form in MOST_OF_A_DATE:
                    worst[segment.source, _column(study, name)] = CLOSE
    return keys, starts, worst


def _blurred(study: Study, words: Words, left: Indexes, right: Indexes) -> Levels:
    """Levels from diffused filters, which show only how well their fields agree on average."""
    levels = np.full((len(left), len(study.fields)), DIFFERENT, np.int8)
    for spec, segment in zip(study.filters, study.segments, strict=False):
        found = np.nan_to_num(correlation(overlaps(words, segment, left, right), segment.bits))
        inner = (found * (found > _NOISE_DEVIATIONS * noise(segment))) ** (1 / spec.xor)
        for name in segment.features:
            column = levels[:, _column(study, name)]
            np.minimum(column, agreement_level(inner), out=column)
    levels[levels == DIFFERENT] = UNKNOWN
    return levels


@kernel
def _count_ones(
    words: Words, start: int, stop: int, left: Indexes, right: Indexes, counts: Indexes
) -> None:
    for pair in range(len(left)):
        a, b = words[left[pair]], words[right[pair]]
        in_left = in_right = in_both = 0
        for word in range(start, stop):
            in_left += popcount(a[word])
            in_right += popcount(b[word])
            in_both += popcount(a[word] & b[word])
        counts[0, pair], counts[1, pair], counts[2, pair] = in_left, in_right, in_both


@kernel
def _unlock(
    words: Words,
    left: Indexes,
    right: Indexes,
    keys: Integers,
    starts: Integers,
    worst: Levels,
    by_distance: Levels,
    levels: Levels,
    counts: Bytes,
) -> None:
    """Under equal keys the masks cancel, so XOR gives the distance of the fields' own filters."""
    length = len(by_distance) // 64
    for pair in range(len(left)):
        ahead = min(pair + 4, len(left) - 1)
        for word in range(0, words.shape[1], 8):
            prefetch(words, left[ahead] * words.shape[1] + word)
            prefetch(words, right[ahead] * words.shape[1] + word)
        a, b = words[left[pair]], words[right[pair]]
        for anchor in range(len(keys)):
            key = keys[anchor]
            counts[0, pair] += a[key] != 0 and b[key] != 0
            if a[key] == 0 or a[key] != b[key]:
                continue
            counts[1, pair] += 1
            for field in range(levels.shape[1]):
                start, level = starts[anchor, field], worst[anchor, field]
                if start > 0 and a[start] != 0 and b[start] != 0:
                    distance = 0
                    for word in range(start, start + length):
                        distance += popcount(a[word] ^ b[word])
                    level = min(level, by_distance[distance])
                elif level == DIFFERENT:
                    continue
                if levels[pair, field] == UNKNOWN or level < levels[pair, field]:
                    levels[pair, field] = level
