"""A study and a secret, ready to encode frames of cleaned values."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from bloomlink_common.arrays import Words
from bloomlink_common.runtime.kernels import ahead, spans, thread_count
from bloomlink_common.study.schema import Study
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.schemes.anchors import Anchors
from bloomlink_owner.schemes.filters import build_filter
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import tokenise
from bloomlink_owner.secret import Keys, Secret

_BLOCK_ROWS = 1 << 16
_BLOCK_WORDS = 1 << 21
"""Rows × the words of a record or inner filter. Longer ones take fewer rows, to bound memory."""
_BLOCKS_AT_ONCE = 4
"""For a caller that streams the records, and so wants little memory on any number of cores."""


class Encoder:
    """A record's words depend on its values and the frequencies, not on its frame or thread."""

    def __init__(
        self,
        study: Study,
        secret: Secret,
        threads: int | None = 1,
        frequencies: Sequence[Frequencies] = (),
    ) -> None:
        """A key that any of the `frequencies` shows to be common is withheld."""
        keys = Keys.of(study, secret)
        self.study = study
        self._threads = thread_count(threads)
        self._filters = [build_filter(study, keys, number) for number in range(len(study.filters))]
        self.anchors = Anchors(study, keys, frequencies)
        self._tokenised = {
            *(name for spec in study.filters for name in spec.weights),
            *self.anchors.compared,
            *self.anchors.tagged,
        }
        self._columns = self.anchors.features | {name: pl.col(name) for name in self._tokenised}
        longest = max([study.width, *(bloom.words * bloom.layers for bloom in self._filters)])
        self._block_rows = min(_BLOCK_ROWS, _BLOCK_WORDS // longest)

    def encode(self, cleaned: pl.DataFrame) -> Words:
        """The records (rows, study.width) of a frame with one cleaned column for each field."""
        out = np.zeros((cleaned.height, self.study.width), np.uint64)
        for _ in self.stream([cleaned], out):
            pass
        return out

    def batches(self, cleaned: pl.DataFrame) -> Iterator[Words]:
        """The same records a block at a time, so that a large frame takes little memory."""
        return self.stream([cleaned])

    def stream(self, frames: Iterable[pl.DataFrame], out: Words | None = None) -> Iterator[Words]:
        """The blocks of one frame after another, as parts of the zeros `out` if it is given."""
        threads = min(self._threads, _BLOCKS_AT_ONCE) if out is None else self._threads
        return ahead(lambda block: self._fill(*block), self._blocks(frames, out), threads)

    def term_digests(self, cleaned: pl.DataFrame) -> Words:
        """Shape (terms, rows): 64 bits of each keyed digest, or 0 for a missing value."""
        features = self._fields(cleaned).select(**self.anchors.features)
        digests, present = self.anchors.digests({each.name: Text.of(each) for each in features})
        codes: Words = digests[:, :, 0] * present
        return codes

    def _fields(self, cleaned: pl.DataFrame) -> pl.DataFrame:
        return with_coarse_fields(cleaned.cast(pl.String), self.study.fields)

    def _blocks(
        self, frames: Iterable[pl.DataFrame], out: Words | None
    ) -> Iterator[tuple[pl.DataFrame, Words | None]]:
        start = 0
        for frame in frames:
            for rows in _even_spans(frame.height, self._block_rows):
                yield frame[rows], None if out is None else out[start:][rows]
            start += frame.height

    def _fill(self, cleaned: pl.DataFrame, out: Words | None) -> Words:
        if out is None:
            out = np.zeros((cleaned.height, self.study.width), np.uint64)
        features = self._fields(cleaned).select(**self._columns)
        texts = {column.name: Text.of(column) for column in features}
        fields = {name: tokenise(texts[name], self.study.kinds[name]) for name in self._tokenised}
        for bloom, segment in zip(self._filters, self.study.segments, strict=False):
            bloom.fill(fields, out, segment.start)
        self.anchors.fill(features, texts, fields, out)
        return out


def _even_spans(count: int, most: int) -> list[slice]:
    """As few spans as may be, and of equal size, so that threads finish together."""
    return spans(count, math.ceil(count / math.ceil(count / most))) if count else []
