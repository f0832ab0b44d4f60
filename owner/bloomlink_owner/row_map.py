"""The row map, which stays with the owner: a CSV of id,handle in upload order."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.frames import HANDLE_BYTES

_HEADER = b"id,handle"


@dataclass(frozen=True)
class RowMap:
    ids: pl.Series
    handles: Bytes
    """Shape (rows, 16)."""


def map_path(encoded: Path) -> Path:
    """Where the map of an encoded file goes."""
    return encoded.parent / f"{encoded.stem}.ids"


def hexadecimal(rows: Bytes) -> pl.Series:
    """One string for each row of bytes."""
    return pl.Series(rows).cast(pl.List(pl.UInt8)).cast(pl.Binary).bin.encode("hex")


class RowMapWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.write(_HEADER + b"\n")

    def append(self, part: RowMap) -> None:
        frame = pl.DataFrame({"id": part.ids, "handle": hexadecimal(part.handles)})
        self._file.write(frame.write_csv(include_header=False).encode())


def read_row_map(path: Path) -> RowMap:
    refusal = BloomlinkError(
        f"{path} is not a row map, or it is damaged. "
        "Use the .ids file that `owner encode` wrote beside the encoded file."
    )
    with path.open("rb") as file:
        if file.readline(len(_HEADER) + 2).rstrip() != _HEADER:
            raise refusal
    try:
        frame = pl.read_csv(path, infer_schema=False, glob=False)
    except pl.exceptions.PolarsError:
        raise refusal from None
    digits = frame["handle"].fill_null("")
    if frame.is_empty() or not digits.str.contains(f"^[0-9a-f]{{{2 * HANDLE_BYTES}}}$").all():
        raise refusal
    handles = np.frombuffer(bytes.fromhex(digits.str.join("").item()), np.uint8)
    return RowMap(frame["id"].fill_null(""), handles.reshape(-1, HANDLE_BYTES))
