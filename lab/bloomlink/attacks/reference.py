"""The reference encoding: the register, encoded by the attacker under a secret of its own.

None of its bits agrees with the owners', but equal values give equal segments and similar
values similar ones under every secret.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.attacks.hamming import Matrix
from bloomlink_common.arrays import Words
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.reading import ReadOptions, Table, open_table
from bloomlink_owner.reading.columns.roles import kind_of
from bloomlink_owner.schemes import Encoder, field_filters
from bloomlink_owner.schemes.columns import Column
from bloomlink_owner.schemes.filters import build_filter
from bloomlink_owner.secret import Keys, Secret
from bloomlink_owner.uploads.records import encode_rows

_SMOOTH_BITS = 2_048
"""Filters this long tell the similarity of two values with little noise from the hashing."""
_FIELD_BITS = 512
_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True)
class Undiffused:
    words: Words
    correlation: Matrix
    """What the owners' segments should show, for each Hamming distance between these."""


@dataclass(frozen=True)
class Reference:
    study: Study
    values: pl.DataFrame
    """Cleaned: the register, and then the known records."""
    secret: Secret
    words: Words

    @classmethod
    def of(cls, study: Study, values: pl.DataFrame, secret: Secret) -> Self:
        """With every key, whatever an owner would withhold."""
        return cls(study, values, secret, Encoder(study, secret, None).encode(values))

    def as_owners_send(self, people: int, file_rows: int, random: Generator) -> Self:
        """With random bits for the register's keys that owners would withhold, or else itself.

        The attacker runs the owners' own code on random files of its `people`, as large as theirs,
        and sees which keys differ from those that each row gives alone.
        """
        keys = [s.start for s in self.study.segments if s.kind is SegmentKind.KEY]
        if not keys:
            return self
        encoder, size = Encoder(self.study, self.secret, None), min(people, file_rows)
        order, words = random.permutation(people), self.words.copy()
        for start in range(0, people, size):
            rows = order[min(start, people - size) :][:size]
            table = as_table(self.study, self.values[rows])
            alone = encoder.encode(table.cleaned(self.study.fields, self.study.names))[:, keys]
            sent = encode_rows(table, self.study, self.secret)[:, keys]
            cells = np.ix_(rows, np.array(keys))
            words[cells] = np.where(sent == alone, words[cells], sent)
        return self if np.array_equal(words, self.words) else replace(self, words=words)

    @cached_property
    def field_values(self) -> pl.DataFrame:
        """With the coarse fields, as the encoder sees them."""
        return with_coarse_fields(self.values, self.study.fields)

    @cached_property
    def filters(self) -> list[Undiffused]:
        return [self._undiffused(number) for number in range(len(self.study.filters))]

    @cached_property
    def fields(self) -> dict[str, Words]:
        """The fields that anchors compare, without their masks."""
        compared = {name for anchor in self.study.anchors for name in anchor.compare}
        return {
            field.name: field_filters(
                _FIELD_BITS, self.secret, field, self.field_values[field.name]
            )
            for field in self.study.fields
            if field.name in compared
        }

    def _undiffused(self, number: int) -> Undiffused:
        spec = self.study.filters[number]
        if spec.hashes is None:  # then a filter is half full at any length
            spec = spec.model_copy(update={"bits": 64 * -(-_SMOOTH_BITS // (64 * spec.xor))})
        study = self.study.model_copy(update={"filters": (spec,) * (number + 1)})
        bloom = build_filter(study, Keys.of(self.study, self.secret), number)
        flat = replace(bloom, words=bloom.words * bloom.layers, layers=1)
        words = np.zeros((len(self.values), flat.words), np.uint64)
        for span in spans(len(words), _BLOCK_ROWS):
            values = self.field_values[span]
            columns = {name: Column(values[name], study.kinds[name]) for name in spec.weights}
            flat.hashed(columns).fill(slice(None), words[span], 0)
        agreement = np.linspace(1, -1, spec.bits * spec.xor + 1, dtype=np.float32)
        return Undiffused(words, agreement**spec.xor)


def as_table(study: Study, values: pl.DataFrame) -> Table:
    """Cleaned values as an owner's table, with a column for each field that has any."""
    filled = [
        column.name for column in values if column.count() and not study.field(column.name).coarse
    ]
    meanings = {name: _meaning(name, study.kinds[name]) for name in filled}
    return open_table(values.select(filled), ReadOptions(mapping=meanings, date_order="ymd"))


def _meaning(name: str, kind: Kind) -> str:
    """A study may give a field any name, and `--map` knows only the usual ones."""
    if kind_of(name) is kind:
        return name
    return "mother" if kind is Kind.PARENT else kind.value
