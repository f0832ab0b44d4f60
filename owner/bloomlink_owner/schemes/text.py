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
        filled = values.cast(pl.String).fill_null("")
        starts = np.zeros(len(filled) + 1, np.int64)
        np.cumsum(filled.str.len_bytes().to_numpy(), out=starts[1:])
        joined = filled.str.join("").cast(pl.Binary).item()
        return cls(np.frombuffer(joined, np.uint8), starts)

    @property
    def present(self) -> Flags:
        return self.starts[1:] > self.starts[:-1]
