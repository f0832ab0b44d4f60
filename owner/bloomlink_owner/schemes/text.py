"""A column of cleaned values as the flat arrays that kernels read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Flags, Integers


@dataclass(frozen=True)
class Text:
    """Row i is `characters[starts[i]:starts[i + 1]]`, which is empty if the value is missing."""

    characters: Bytes
    starts: Integers

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        strings = values.cast(pl.String).str
        starts = np.zeros(len(values) + 1, np.int64)
        starts[1:] = strings.len_bytes().fill_null(0).to_numpy()
        np.cumsum(starts, out=starts)
        joined = strings.join("").cast(pl.Binary).item()
        return cls(np.frombuffer(joined, np.uint8), starts)

    @property
    def present(self) -> Flags:
        return self.starts[1:] > self.starts[:-1]
