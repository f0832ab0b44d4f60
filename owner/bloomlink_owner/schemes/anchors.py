"""Anchors: a key that only equal values give, and field filters that only equal keys unlock."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel, spans
from bloomlink_common.study.schema import Field, Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import Kind, split_feature
from bloomlink_owner.schemes.bloom import value_filters
from bloomlink_owner.schemes.columns import Column
from bloomlink_owner.schemes.filters import swappable
from bloomlink_owner.schemes.frequencies import STEPS_PER_BIT, Frequencies
from bloomlink_owner.schemes.hashing import Hasher
from bloomlink_owner.schemes.locks import Ingredients, Lock
from bloomlink_owner.schemes.nicknames import FormalNames
from bloomlink_owner.schemes.prf import block_cipher, digests
from bloomlink_owner.secret import Keys, Secret

_WHOLE_RECORD_STEPS = 3 * STEPS_PER_BIT
"""A whole record is taken to be at least so much rarer than its rarest key."""
_CACHED_ROWS = 2056
"""So many records stay in the processor's cache. Lines of 2,048 words would evict each other."""


def field_filters(study: Study | int, secret: Secret, field: Field, values: pl.Series) -> Words:
    """Each value's filter before any anchor locks it, or zeros if it is missing.

    The shape is (rows, words). A drafter that has no study yet passes a length in bits.
    """
    if isinstance(study, Study):
        keys, bits = Keys.of(study, secret), study.locked_bits
    else:
        keys, bits = secret.keys(b""), study
    column = Column(values, field.kind)
    filters = value_filters(_field_hasher(keys, field.name, bits), column.pieces)
    return filters.T.take(column.places, axis=0)


def _field_hasher(keys: Keys, name: str, bits: int) -> Hasher:
    return Hasher(keys.derive("locked", name), bits)


@dataclass(frozen=True)
class Digested:
    """What the anchors need of each distinct value in some rows."""

    places: Mapping[str, Indexes]
    """By field, each row's value."""
    digests: Sequence[Words]
    """By term, shape (values, 2)."""
    surprises: Sequence[Sequence[Bytes]]
    """By the frequencies that tell it and by term, shape (values,)."""
    filters: Mapping[str, Words]
    """By compared field, shape (words, values)."""
    formal: Mapping[str, Words]
    """By tagged field, shape (values, TAGS)."""
    mononyms: Integers
    """The rows whose given and family names are one name."""


class Anchors:
    """Writes the key and the locked segments of all a study's anchors."""

    def __init__(self, study: Study, keys: Keys, frequencies: Sequence[Frequencies]) -> None:
        self._study, self._frequencies = study, frequencies
        compared = sorted({name for anchor in study.anchors for name in anchor.compare})
        self._hashers = {name: _field_hasher(keys, name, study.locked_bits) for name in compared}
        tagged = {anchor.nicknames for anchor in study.anchors if anchor.nicknames}
        self._formal = {name: FormalNames(keys.derive("formal", name)) for name in tagged}
        terms = [_terms(study, anchor.on) for anchor in study.anchors]
        distinct = sorted({term for anchor in terms for term in anchor})
        self.term_features = [feature for feature, _ in distinct]
        self._terms = [(*split_feature(f), keys.derive("feature", label)) for f, label in distinct]
        self.terms = [np.fromiter(map(distinct.index, own), np.int64) for own in terms]
        """Each anchor's features, as indexes into those of all anchors."""
        self._locks = [
            Lock.of(study, number, keys.derive("anchor", number), own, compared)
            for number, own in enumerate(self.terms)
        ]

    def term_digests(self, columns: Mapping[str, Column]) -> list[Words]:
        """For each term, the keyed digest (values, 2) of each value of its field."""
        return [digests(key, columns[name].in_form(form)) for name, form, key in self._terms]

    def digested(self, columns: Mapping[str, Column]) -> Digested:
        terms = self.term_digests(columns)
        return Digested(
            {name: column.places for name, column in columns.items()},
            terms,
            [own.steps([term[:, 0] for term in terms]) for own in self._frequencies],
            {name: value_filters(own, columns[name].pieces) for name, own in self._hashers.items()},
            {
                name: own.of(columns[name].values, columns[name].text)
                for name, own in self._formal.items()
            },
            self._mononyms(columns),
        )

    def _mononyms(self, columns: Mapping[str, Column]) -> Integers:
        if not (names := [columns[name] for name in swappable(self._study, tuple(columns))]):
            return np.empty(0, np.int64)
        given, family = (own.values.hash().to_numpy().take(own.places) for own in names)
        return np.flatnonzero(given == family)

    def _count_names_once(
        self, rarity: NDArray[np.int16], steps: Sequence[Bytes], rows: Integers
    ) -> NDArray[np.int16]:
        """Beside the given name, a family name that repeats it makes a key no rarer."""
        for own, terms in zip(rarity, self.terms, strict=True):
            by_kind = {self._study.kinds[self._terms[term][0]]: term for term in terms}
            if {Kind.GIVEN, Kind.FAMILY} <= by_kind.keys():
                own[rows] -= steps[by_kind[Kind.FAMILY]][rows]
        return rarity

    def fill(self, values: Digested, rows: slice, out: Words) -> None:
        """Write the segments of those rows into `out` (rows, width)."""
        if not self._locks:
            return
        given, first = self._ingredients(values, rows), self._locks[0].start
        unlocked = self._unlocked(given)
        ciphers = [block_cipher(lock.key) for lock in self._locks]
        for span in spans(len(out), _CACHED_ROWS):
            lines = np.empty((out.shape[1], span.stop - span.start), np.uint64)
            for lock, cipher in zip(self._locks, ciphers, strict=True):
                lock.fill(given, cipher, span, lines)
            for words, filters in unlocked:
                lines[words] = filters[:, span]
            _transpose(lines, first, out[span])

    def _ingredients(self, values: Digested, rows: slice) -> Ingredients:
        places = {name: own[rows].astype(np.intp) for name, own in values.places.items()}
        by_term, count = [places[name] for name, _, _ in self._terms], rows.stop - rows.start
        digests = np.empty((len(by_term), count, 2), np.uint64)
        present = np.empty((len(by_term), count), np.bool_)
        fillers = np.ones((count, 2), np.uint64)
        for own in zip(values.digests, by_term, digests, present, strict=True):
            _spread(*own, fillers)
        filters = np.empty((len(values.filters), self._study.locked_bits // 64, count), np.uint64)
        for (name, by_value), by_row in zip(values.filters.items(), filters, strict=True):
            by_value.take(places[name], axis=1, out=by_row, mode="clip")
        formal = {name: own.take(places[name], axis=0) for name, own in values.formal.items()}
        held = np.array([present[terms].all(axis=0) for terms in self.terms])
        withheld = np.zeros_like(held)
        if self._frequencies:
            mononyms = values.mononyms[
                (values.mononyms >= rows.start) & (values.mononyms < rows.stop)
            ]
            rarities = []
            for known, surprises in zip(self._frequencies, values.surprises, strict=True):
                steps = [*map(np.take, surprises, by_term)]
                rarity = known.rarity(digests[:, :, 0], self.terms, steps)
                rarities.append(self._count_names_once(rarity, steps, mononyms - rows.start))
            withheld = _withhold(reduce(np.minimum, rarities), held, fillers)
        return Ingredients(digests, filters, formal, held, withheld, fillers)

    def _unlocked(self, given: Ingredients) -> list[tuple[slice, Words]]:
        """The words and the filters of an unlocked study. As when locked, they need a key."""
        if self._study.locks:
            return []
        found = []
        for name, filters in zip(self._hashers, given.filters, strict=True):
            own = [
                segment
                for segment in self._study.segments
                if segment.kind is SegmentKind.LOCKED and segment.features == (name,)
            ]
            shown = given.held[[segment.source for segment in own]].any(axis=0)
            found.append((own[0].words, filters * shown))
        return found


def _withhold(rarity: NDArray[np.int16], held: Flags, fillers: Words) -> Flags:
    """Which keys (anchors, rows) are too common, so that `fillers` (rows, 2) are locked instead.

    Those are digests of the whole record, so the segments look like any others and equal records
    stay equal. Where even the whole record may be common, they become random.
    """
    common = ~(held & (rarity >= -_WHOLE_RECORD_STEPS)).any(axis=0)
    noise = secrets.token_bytes(16 * int(common.sum()))
    fillers[common] = np.frombuffer(noise, np.uint64).reshape(-1, 2)
    return rarity < 0


@kernel
def _spread(by_value: Words, places: Integers, by_row: Words, present: Flags, total: Words) -> None:
    """Give each row its value's digest, of two words, and add that to the row's `total`."""
    for row in range(len(places)):
        low, high = by_value[np.uint64(places[row]), 0], by_value[np.uint64(places[row]), 1]
        by_row[row, 0], by_row[row, 1], present[row] = low, high, low != 0
        total[row, 0] += low
        total[row, 1] += high


@kernel
def _transpose(lines: Words, first: int, out: Words) -> None:
    """From `lines` (width, rows) to `out` (rows, width), for the words from `first`."""
    for row in range(len(out)):
        for word in range(first, len(lines)):
            out[row, np.uint64(word)] = lines[np.uint64(word), row]


def _terms(study: Study, features: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each feature with the label of its key. Given and family names share one, and so commute."""
    plain = tuple(feature.removesuffix(":whole") for feature in features)
    names = swappable(study, plain)
    return [(feature, "+".join(names) if feature in names else feature) for feature in plain]
