"""Comparing the locked filters of the anchors that two records share."""

from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Indexes, Integers, Levels, Words
from bloomlink_common.runtime.kernels import kernel, popcount
from bloomlink_common.study.agreement import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    FAR,
    NEAR,
    UNKNOWN,
    agreement_level,
    levels_by_distance,
)
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import TAG_BITS, TAGS, SegmentKind
from bloomlink_common.study.vocabulary import MOST_OF_A_DATE, Form, Kind, settles, split_feature
from bloomlink_linker.comparison.comparator import Comparator, Fields, Vectors
from bloomlink_linker.comparison.filters import correlation, noise, overlaps
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.simd import prefetch

_RELATIVES_SHARING_A_KEY = 0.02
_NOISE_DEVIATIONS = 4.5
"""Below this many deviations of its noise, a diffused segment's correlation shows nothing."""


class LockedFilters(Comparator):
    absent_weight = 0.0
    """Even one person's records may share no key."""

    def __init__(self, study: Study, words: Words) -> None:
        fields = Fields.stated(study.fields, study.households, _RELATIVES_SHARING_A_KEY)
        self.anchors = len(study.anchors)
        keyed = [{study.field(split_feature(f)[0]).base for f in a.on} for a in study.anchors]
        self.fields = replace(
            fields, keyed=np.array([[base in own for own in keyed] for base in fields.bases], bool)
        )
        self._rarity = np.array([round(anchor.rarity or 0) for anchor in study.anchors], np.int8)
        self._study, self._words = study, words
        self._layout = (*_layout(study), levels_by_distance(study.locked_bits))

    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        levels = vectors.levels
        _unlock(
            self._words,
            pairs.left,
            pairs.right,
            *self._layout,
            self._rarity,
            levels,
            vectors.keys,
            vectors.rarity,
        )
        self.fields.keep_finest(levels)
        if self._study.filters:
            keyless = np.flatnonzero((levels == UNKNOWN).all(axis=1))
            levels[keyless] = self._diffused_levels(pairs[keyless])

    def _diffused_levels(self, pairs: Pairs) -> Levels:
        """A diffused filter shows only how well its fields agree on average."""
        levels = np.full((len(pairs), len(self.fields.names)), DIFFERENT, np.int8)
        for spec, segment in zip(self._study.filters, self._study.segments, strict=False):
            found = np.nan_to_num(correlation(overlaps(self._words, segment, pairs), segment.bits))
            inner = (found * (found > _NOISE_DEVIATIONS * noise(segment))) ** (1 / spec.xor)
            for name in segment.features:
                column = levels[:, self.fields.names.index(name)]
                np.minimum(column, agreement_level(inner), out=column)
        levels[levels == DIFFERENT] = UNKNOWN
        return levels


def _layout(study: Study) -> tuple[Integers, Integers, Levels, Integers]:
    """Each anchor's key word; for each field, its locked word and what equal keys ensure; and
    the word and the field of its nickname tags, if it has any.
    """
    column = list(study.kinds).index
    keys = np.zeros(len(study.anchors), np.int64)
    starts = np.zeros((len(keys), len(study.fields)), np.int64)
    worst = np.full(starts.shape, DIFFERENT, np.int8)
    tags = np.zeros((len(keys), 2), np.int64)
    for segment in study.segments:
        if segment.kind is SegmentKind.LOCKED:
            starts[segment.source, column(segment.features[0])] = segment.start
        elif segment.kind is SegmentKind.TAGS:
            tags[segment.source] = segment.start, column(segment.features[0])
        elif segment.kind is SegmentKind.KEY:
            keys[segment.source] = segment.start
            for name, form in map(split_feature, segment.features):
                if settles(study.kinds[name], form):
                    worst[segment.source, column(name)] = EQUAL
                elif form in MOST_OF_A_DATE:
                    worst[segment.source, column(name)] = CLOSE
                elif form is Form.YEAR:
                    worst[segment.source, column(name)] = NEAR
                elif form in (Form.HEAD, Form.TAIL) and study.kinds[name] is Kind.GIVEN:
                    worst[segment.source, column(name)] = FAR
    return keys, starts, worst, tags


@kernel
def _unlock(
    words: Words,
    left: Indexes,
    right: Indexes,
    keys: Integers,
    starts: Integers,
    worst: Levels,
    tags: Integers,
    by_distance: Levels,
    of_anchor: Levels,
    levels: Levels,
    masks: Words,
    rarity: Levels,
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
            key, bit = keys[anchor], np.uint64(1) << np.uint64(anchor % 64)
            masks[pair, 0] |= bit * np.uint64(a[key] != 0 and b[key] != 0)
            if a[key] == 0 or a[key] != b[key]:
                continue
            masks[pair, 1] |= bit
            rarity[pair] = max(rarity[pair], of_anchor[anchor])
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
            word, field = tags[anchor]
            if word and levels[pair, field] > CLOSE and _share_a_tag(a[word], b[word]):
                levels[pair, field] = CLOSE


@kernel
def _share_a_tag(a: np.uint64, b: np.uint64) -> bool:
    mask, found = np.uint64(2**TAG_BITS - 1), False
    for i in range(0, TAGS * TAG_BITS, TAG_BITS):
        for j in range(0, TAGS * TAG_BITS, TAG_BITS):
            found |= (a >> np.uint64(i) ^ b >> np.uint64(j)) & mask == 0
    return found
