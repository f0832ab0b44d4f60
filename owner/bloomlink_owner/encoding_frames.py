"""Encoding a frame in memory, for notebooks and for rehearsals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
from bitarray import bitarray

from bloomlink_common.arrays import Words
from bloomlink_common.study.schema import Study
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.secret import Secret
from bloomlink_owner.uploads.records import encode_rows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class EncodedFrame:
    """Records in the frame's own order. Send a linker only what `encode_file` writes."""

    study: Study
    ids: pl.Series
    words: Words
    """Shape (rows, study.width)."""

    def __len__(self) -> int:
        return len(self.words)

    def filter(self, row: int, segment: int = 0) -> bitarray:
        """One segment of one record, which is all zeros if it is absent."""
        spec = self.study.segments[segment]
        bits = bitarray(self.words[row, spec.words].tobytes(), endian="little")
        return bitarray(bits[: spec.bits], endian="big")


def encode_frame(
    frame: "pl.DataFrame | pd.DataFrame",
    study: Study,
    secret: Secret | bytes,
    options: ReadOptions | None = None,
) -> EncodedFrame:
    """Read, clean and encode a Polars or pandas frame, as `owner encode` does a file."""
    table = open_table(frame, options or ReadOptions())
    return EncodedFrame(study, table.ids(), encode_rows(table, study, Secret(secret)))
