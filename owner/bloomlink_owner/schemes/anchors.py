"""Anchors: a key that only equal values give, and field filters that only equal keys unlock."""

import secrets
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Field, Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import split_feature
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.schemes.bloom import Bloom, Source
from bloomlink_owner.schemes.filters import swappable
from bloomlink_owner.schemes.frequencies import STEPS_PER_BIT, Frequencies
from bloomlink_owner.schemes.hashing import Hasher
from bloomlink_owner.schemes.locks import Ingredients, Lock
from bloomlink_owner.schemes.nicknames import FormalNames
from bloomlink_owner.schemes.prf import block_cipher, digests
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import Pieces, tokenise
from bloomlink_owner.secret import Keys, Secret

_WHOLE_RECORD_STEPS = 3 * STEPS_PER_BIT
"""A whole record is taken to be at least so much rarer than its rarest key."""
_CACHED_ROWS = 2048
"""So many records stay in the processor's cache while every anchor writes to them."""


def field_filters(study: Study | int, secret: Secret, field: Field, values: pl.Series) -> Words:
    """Each value's filter before any anchor locks it, or zeros if it is missing.

    The shape is (rows, words). A drafter that has no study yet passes a length in bits.
    """
    if isinstance(study, Study):
        keys, bits = Keys.of(study, secret), study.locked_bits
    else:
        keys, bits = secret.keys(b""), study
    bloom = _field_bloom(keys, field.name, bits)
    out = np.zeros((len(values), bloom.words), np.uint64)
    bloom.fill({field.name: tokenise(Text.of(values), field.kind)}, out, 0)
    return out


def _field_bloom(keys: Keys, name: str, bits: int) -> Bloom:
    hasher = Hasher(keys.derive("locked", name), bits)
    return Bloom((Source(name, hasher, np.arange(bits)),), -(-bits // 64))


class Anchors:
    """Writes the key and the locked segments of all a study's anchors."""

    def __init__(self, study: Study, keys: Keys, frequencies: Sequence[Frequencies]) -> None:
        self._frequencies = frequencies
        self._words, spare = divmod(study.locked_bits, 64)
        if spare:
            raise BloomlinkError("The study's locked_bits must be a multiple of 64. Use 64 or 128.")
        self.compared = sorted({name for anchor in study.anchors for name in anchor.compare})
        self._blooms = [_field_bloom(keys, name, study.locked_bits) for name in self.compared]
        self.tagged = {anchor.nicknames for anchor in study.anchors if anchor.nicknames}
        self._formal = {name: FormalNames(keys.derive("formal", name)) for name in self.tagged}
        terms = [_terms(study, anchor.on) for anchor in study.anchors]
        distinct = sorted({term for anchor in terms for term in anchor})
        self._terms = [(feature, keys.derive("feature", label)) for feature, label in distinct]
        self.term_features = [feature for feature, _ in distinct]
        self.terms = [np.fromiter(map(distinct.index, own), np.int64) for own in terms]
        """Each anchor's features, as indexes into those of all anchors."""
        starts = [segment.start for segment in study.segments if segment.kind is SegmentKind.KEY]
        self._locks = [
            Lock(
                keys.derive("anchor", number),
                self.terms[number],
                np.fromiter(map(self.compared.index, anchor.compare), np.int64),
                self._words,
                starts[number],
                anchor.nicknames,
            )
            for number, anchor in enumerate(study.anchors)
        ]

    @property
    def features(self) -> dict[str, pl.Expr]:
        """How to get each feature from a frame of cleaned fields."""
        forms = {feature: split_feature(feature) for feature, _ in self._terms}
        return {feature: in_form(pl.col(name), form) for feature, (name, form) in forms.items()}

    def fill(
        self,
        values: pl.DataFrame,
        texts: Mapping[str, Text],
        fields: Mapping[str, Pieces],
        out: Words,
    ) -> None:
        """Write the segments into `out` (rows, width), given each feature's text."""
        if not self._locks:
            return
        digests, present = self.digests(texts)
        filters = np.zeros((len(out), len(self._blooms) * self._words), np.uint64)
        withheld, fillers = self._withhold(digests, present)
        formal = {name: own.of(values[name], texts[name]) for name, own in self._formal.items()}
        ingredients = Ingredients(digests, present, filters, formal, fillers)
        for number, bloom in enumerate(self._blooms):
            bloom.fill(fields, ingredients.filters, number * self._words)
        ciphers = [block_cipher(lock.key) for lock in self._locks]
        for rows in spans(len(out), _CACHED_ROWS):
            for lock, cipher, own in zip(self._locks, ciphers, withheld, strict=True):
                lock.fill(ingredients, own, cipher, rows, out)

    def digests(self, texts: Mapping[str, Text]) -> tuple[Words, Flags]:
        """Each term's keyed digest (terms, rows, 2), and whether it has a value (terms, rows)."""
        return (
            np.stack([digests(key, texts[feature]) for feature, key in self._terms]),
            np.stack([texts[feature].present for feature, _ in self._terms]),
        )

    def _withhold(self, digests: Words, present: Flags) -> tuple[Flags, Words]:
        """Which keys (anchors, rows) are too common, and what (rows, 2) is locked in their place.

        That is the digest of the whole record, so the segments look like any others and equal
        records stay equal. Where even the whole record may be common, it is random.
        """
        fillers = digests.sum(axis=0) + np.uint64(1)
        if not self._frequencies:
            return np.zeros((len(self.terms), len(fillers)), np.bool_), fillers
        codes = digests[:, :, 0] * present
        rarity = np.minimum.reduce([own.rarity(codes, self.terms) for own in self._frequencies])
        held = np.array([present[terms].all(axis=0) for terms in self.terms])
        common = ~(held & (rarity >= -_WHOLE_RECORD_STEPS)).any(axis=0)
        noise = secrets.token_bytes(16 * int(common.sum()))
        fillers[common] = np.frombuffer(noise, np.uint64).reshape(-1, 2)
        return rarity < 0, fillers


def _terms(study: Study, features: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each feature with the label of its key. Given and family names share one, and so commute."""
    plain = tuple(feature.removesuffix(":whole") for feature in features)
    names = swappable(study, plain)
    return [(feature, "+".join(names) if feature in names else feature) for feature in plain]
