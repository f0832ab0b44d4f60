"""The register, encoded by the attacker under a secret of its own.

None of its bits agrees with the owners', but equal values give equal segments and similar
values similar ones under every secret.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from bloomlink.attacks.bits import Matrix
from bloomlink_common.arrays import Words
from bloomlink_common.runtime.kernels import spans
from bloomlink_common.study.schema import Study
from bloomlink_owner.schemes import Encoder, field_filters
from bloomlink_owner.schemes.filters import build_filter
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import tokenise
from bloomlink_owner.secret import Keys, Secret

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
class Shadow:
    study: Study
    values: pl.DataFrame
    """Cleaned: the register, and then the known records."""
    secret: Secret

    @cached_property
    def words(self) -> Words:
        return Encoder(self.study, self.secret).encode(self.values)

    @cached_property
    def filters(self) -> list[Undiffused]:
        return [self._undiffused(number) for number in range(len(self.study.filters))]

    @cached_property
    def fields(self) -> dict[str, Words]:
        """The fields that anchors compare, without their masks."""
        compared = {name for anchor in self.study.anchors for name in anchor.compare}
        return {
            field.name: field_filters(_FIELD_BITS, self.secret, field, self.values[field.name])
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
            pieces = {
                name: tokenise(Text.of(self.values[name][span]), study.kinds[name])
                for name in spec.weights
            }
            flat.fill(pieces, words[span], 0)
        agreement = np.linspace(1, -1, spec.bits * spec.xor + 1, dtype=np.float32)
        return Undiffused(words, agreement**spec.xor)
