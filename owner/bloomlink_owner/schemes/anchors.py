"""Anchors: a key that only equal values give, and field filters that only equal keys unlock."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.kernels import kernel, spans
from bloomlink_common.segments import SegmentKind
from bloomlink_common.study import Field, Study
from bloomlink_common.vocabulary import split_feature
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.keys import Keys
from bloomlink_owner.schemes.bloom import Bloom, Source
from bloomlink_owner.schemes.filters import swappable
from bloomlink_owner.schemes.hashing import Hasher
from bloomlink_owner.schemes.prf import aes, digests
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import Pieces, tokenise

_CACHED_ROWS = 2048
"""So many records stay in the processor's cache while every anchor writes to them."""


def field_filters(study: Study | int, secret: bytes, field: Field, values: pl.Series) -> Words:
    """Each value's locked filter before it is masked, or zeros if it is missing: (rows, words).

    A drafter that has no study yet passes the filter's length in bits.
    """
    if isinstance(study, Study):
        keys, bits = Keys.of(study, secret), study.locked_bits
    else:
        keys, bits = Keys(secret, b""), study
    bloom = _field_bloom(keys, field.name, bits)
    out = np.zeros((len(values), bloom.words), np.uint64)
    bloom.fill({field.name: tokenise(Text.of(values), field.kind)}, out, 0)
    return out


def _field_bloom(keys: Keys, name: str, bits: int) -> Bloom:
    hasher = Hasher(keys.derive("locked", name), bits)
    return Bloom((Source(name, hasher, np.arange(bits)),), -(-bits // 64))


class Anchors:
    """Writes the key and the locked segments of all a study's anchors."""

    def __init__(self, study: Study, keys: Keys) -> None:
        self._words = -(-study.locked_bits // 64)
        self._last_word = np.uint64((1 << (study.locked_bits - 1) % 64 + 1) - 1)
        self.compared = sorted({name for anchor in study.anchors for name in anchor.compare})
        self._blooms = [_field_bloom(keys, name, study.locked_bits) for name in self.compared]
        terms = [_terms(study, anchor.on) for anchor in study.anchors]
        distinct = sorted({term for anchor in terms for term in anchor})
        self._terms = [(feature, keys.derive("feature", label)) for feature, label in distinct]
        self._anchors = [
            (
                keys.derive("anchor", segment.source),
                np.array([distinct.index(term) for term in terms[segment.source]], np.int64),
                np.array(
                    [self.compared.index(name) for name in study.anchors[segment.source].compare],
                    np.int64,
                ),
                segment.start,
            )
            for segment in study.segments
            if segment.kind is SegmentKind.KEY
        ]

    @property
    def features(self) -> dict[str, pl.Expr]:
        """How to get each feature from a frame of cleaned fields."""
        forms = {feature: split_feature(feature) for feature, _ in self._terms}
        return {feature: in_form(pl.col(name), form) for feature, (name, form) in forms.items()}

    def fill(self, texts: Mapping[str, Text], fields: Mapping[str, Pieces], out: Words) -> None:
        """Write the segments into `out` (rows, width), given each feature's text."""
        if not self._anchors:
            return
        values = np.stack([digests(key, texts[feature]) for feature, key in self._terms])
        present = np.stack([texts[feature].present for feature, _ in self._terms])
        filters = np.zeros((len(out), len(self._blooms) * self._words), np.uint64)
        for number, bloom in enumerate(self._blooms):
            bloom.fill(fields, filters, number * self._words)
        for span in spans(len(out), _CACHED_ROWS):
            for key, terms, compared, start in self._anchors:
                blocks = (len(compared) * self._words + 2) // 2
                counters = np.empty((span.stop - span.start, 2 * blocks), np.uint64)
                keyed = np.empty(len(counters), np.bool_)
                _count(values, present, terms, span.start, counters, keyed)
                stream = aes(key, counters)
                _lock(
                    stream, keyed, filters[span], compared, self._words, self._last_word,
                    out[span], start,
                )  # fmt: skip


def _terms(study: Study, features: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each feature with the label of its key. Given and family names share one, and so commute."""
    plain = tuple(feature.removesuffix(":whole") for feature in features)
    names = swappable(study, plain)
    return [(feature, "+".join(names) if feature in names else feature) for feature in plain]


@kernel
def _count(
    values: Words, present: Flags, terms: Integers, first: int, counters: Words, keyed: Flags
) -> None:
    """Sum the digests `values` (terms, rows, 2) of an anchor, and count up from each sum.

    `counters` (n, 2 × blocks) and `keyed` (n) are for the rows from `first`.
    """
    for i in range(len(keyed)):
        low, high, whole, row = np.uint64(0), np.uint64(0), True, np.uint64(first + i)
        for t in range(len(terms)):
            term = np.uint64(terms[t])
            low += values[term, row, 0]
            high += values[term, row, 1]
            whole &= present[term, row]
        keyed[i] = whole
        for block in range(counters.shape[1] // 2):
            counters[i, np.uint64(2 * block)] = low
            counters[i, np.uint64(2 * block + 1)] = high + np.uint64(block)


@kernel
def _lock(
    stream: Words,
    keyed: Flags,
    filters: Words,
    compared: Integers,
    words: int,
    last_word: np.uint64,
    out: Words,
    start: int,
) -> None:
    """The first word of a row's `stream` is its key, and the rest mask its compared `filters`."""
    for row in range(len(keyed)):
        if not keyed[row]:
            continue
        out[row, start] = stream[row, 0]
        for i in range(len(compared)):
            source, at, ones = compared[i] * words, 1 + i * words, np.uint64(0)
            for word in range(words):
                bits = filters[row, np.uint64(source + word)]
                ones |= bits
                out[row, np.uint64(start + at + word)] = bits ^ stream[row, np.uint64(at + word)]
            out[row, np.uint64(start + at + words - 1)] &= last_word
            if not ones:
                for word in range(words):
                    out[row, start + at + word] = 0
