"""Nickname tags, which tell a nickname from a twin's name.

A given name stands for up to five formal names. Under one anchor's key each becomes a short tag,
so two records with equal keys show whether their names have a formal name in common, and no more.
"""

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_common.study.segments import TAG_BITS, TAGS
from bloomlink_owner.cleaning.roots import formal_names
from bloomlink_owner.schemes.prf import digests
from bloomlink_owner.schemes.text import Text


class FormalNames:
    def __init__(self, key: bytes) -> None:
        self._key, table = key, formal_names()
        self._names = pl.Enum(list(table))
        # Spare places hold values that only this very name has.
        places = [
            formal
            for name, own in table.items()
            for formal in [*own, *(f"{name} {n}" for n in range(TAGS))][:TAGS]
        ]
        self._table = digests(key, Text.of(pl.Series(places)))[:, 0].reshape(-1, TAGS)

    def of(self, given: pl.Series, text: Text) -> Words:
        """Shape (rows, TAGS): the keyed digests of each name's formal names, or 0 with no name."""
        own = digests(self._key, text)
        formal = np.add(own[:, :1], own[:, 1:] * np.arange(TAGS, dtype=np.uint64), dtype=np.uint64)
        places = given.cast(self._names, strict=False).to_physical()
        formal[places.is_not_null().to_numpy()] = self._table[places.drop_nulls().to_numpy()]
        return np.asarray(formal)


@kernel
def write_tags(formal: Words, mask: Words, factor: Words, held: Flags, out: Words) -> None:
    """Hash each row's `formal` (rows, TAGS) under its two draws, and pack the tags in order."""
    tags = np.empty(TAGS, np.uint64)
    for row in range(len(formal)):
        for i in range(TAGS):
            tag = (formal[row, i] ^ mask[row]) * (factor[row] | np.uint64(1))
            tag >>= np.uint64(64 - TAG_BITS)
            for earlier in range(i):
                tags[earlier], tag = min(tags[earlier], tag), max(tags[earlier], tag)
            tags[i] = tag
        packed = np.uint64(0)
        for i in range(TAGS):
            packed |= tags[i] << np.uint64(i * TAG_BITS)
        out[row] = packed * (held[row] & (formal[row, 0] != 0))
