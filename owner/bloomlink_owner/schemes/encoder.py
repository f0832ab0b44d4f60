"""A study and a secret, ready to encode frames of cleaned values."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink_common.arrays import Words
from bloomlink_common.runtime.kernels import ahead, spans, thread_count
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import split_feature
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.schemes.anchors import Anchors, Digested
from bloomlink_owner.schemes.bloom import Hashed
from bloomlink_owner.schemes.columns import Column
from bloomlink_owner.schemes.filters import build_filter
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.secret import Keys, Secret

_PART_ROWS = 1 << 18
"""Among so many rows, each distinct value is hashed once."""
_BLOCK_ROWS = 1 << 15
_BLOCK_WORDS = 1 << 21
"""Rows × the words of a record. Longer ones take fewer rows, to bound memory."""
_BLOCKS_AT_ONCE = 4
"""For a caller that streams the records, and so wants little memory on any number of cores."""


@dataclass(frozen=True)
class _Part:
    rows: int
    filters: list[Hashed]
    anchors: Digested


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
        self._block_rows = min(_BLOCK_ROWS, _BLOCK_WORDS // study.width)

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
        cut = (frame[rows] for frame in frames for rows in _even_spans(len(frame), _PART_ROWS))
        parts = ahead(self._part, cut, min(threads, _BLOCKS_AT_ONCE))
        return ahead(lambda block: self._fill(*block), self._blocks(parts, out), threads)

    def term_digests(self, cleaned: pl.DataFrame) -> Words:
        """Shape (terms, rows): 64 bits of each keyed digest, or 0 for a missing value."""
        columns = self._columns(cleaned)
        places = (columns[split_feature(term)[0]].places for term in self.anchors.term_features)
        digests = (own[:, 0] for own in self.anchors.term_digests(columns))
        return np.array([*map(np.take, digests, places)])

    def _columns(self, cleaned: pl.DataFrame) -> dict[str, Column]:
        fields = with_coarse_fields(cleaned.cast(pl.String), self.study.fields)
        used = {split_feature(f)[0] for segment in self.study.segments for f in segment.features}
        return {name: Column(fields[name], self.study.kinds[name]) for name in used}

    def _part(self, cleaned: pl.DataFrame) -> _Part:
        columns = self._columns(cleaned)
        filters = [bloom.hashed(columns) for bloom in self._filters]
        return _Part(len(cleaned), filters, self.anchors.digested(columns))

    def _blocks(
        self, parts: Iterable[_Part], out: Words | None
    ) -> Iterator[tuple[_Part, slice, Words | None]]:
        start = 0
        for part in parts:
            for rows in _even_spans(part.rows, self._block_rows):
                yield part, rows, None if out is None else out[start:][rows]
            start += part.rows

    def _fill(self, part: _Part, rows: slice, out: Words | None) -> Words:
        if out is None:
            out = np.zeros((rows.stop - rows.start, self.study.width), np.uint64)
        for hashed, segment in zip(part.filters, self.study.segments, strict=False):
            hashed.fill(rows, out, segment.start)
        self.anchors.fill(part.anchors, rows, out)
        return out


def _even_spans(count: int, most: int) -> list[slice]:
    """As few spans as may be, and of equal size, so that threads finish together."""
    return spans(count, math.ceil(count / math.ceil(count / most))) if count else []
