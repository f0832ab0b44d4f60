"""A column of cleaned values as the flat arrays that kernels read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Integers, Words
from bloomlink_common.runtime.kernels import kernel

_MARGIN = 24
"""Bytes on either side of the values, so that whole words can be read around any of them."""


@dataclass(frozen=True)
class Text:
    """Row i is `characters[starts[i]:stops[i]]`, which is empty if the value is missing."""

    characters: bytes
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        strings = values.cast(pl.String).str
        bounds = np.full(len(values) + 1, _MARGIN)
        bounds[1:] = strings.len_bytes().fill_null(0).to_numpy()
        np.cumsum(bounds, out=bounds)
        joined = strings.join("").cast(pl.Binary).item()
        return cls(joined.join([bytes(_MARGIN)] * 2), bounds[:-1], bounds[1:])

    @property
    def words(self) -> Words:
        """Item i is the eight characters from place i."""
        return np.ndarray(len(self.characters) - 7, np.uint64, self.characters, strides=(1,))

    def part(self, *, last: bool) -> "Text":
        """What stands before each value's first space, or after its last."""
        ends = np.empty_like(self.starts)
        characters = np.frombuffer(self.characters, np.uint8)
        if last:
            _find_space(characters, self.stops - 1, self.starts - 1, -1, ends)
            return Text(self.characters, ends + 1, self.stops)
        _find_space(characters, self.starts, self.stops, 1, ends)
        return Text(self.characters, self.starts, ends)


@kernel
def _find_space(
    characters: Bytes, starts: Integers, stops: Integers, step: int, found: Integers
) -> None:
    for row in range(len(starts)):
        at = starts[row]
        while (at != stops[row]) & (characters[np.uint64(at)] != 32):
            at += step
        found[row] = at
