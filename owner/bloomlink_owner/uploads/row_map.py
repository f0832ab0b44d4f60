"""The row map, which stays with the owner: a CSV of id,handle in upload order.

A standing project's header may go on with the table's precedents, such as name=family-first.
Rows of one person number share a handle, and for a standing project two more columns tell which.
"""

import itertools
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import HANDLE_BYTES
from bloomlink_common.formats.tables import hexadecimal
from bloomlink_common.runtime.outputs import written

if TYPE_CHECKING:
    from bloomlink_owner.reading.row_ids import RowIds

_HEADER = b"id,handle"
_PEOPLE = {"number": pl.String, "digest": pl.UInt64}
_HEADER_BYTES = 1 << 10
_COPY_BYTES = 1 << 20
_ROUND_ROWS = 1 << 20
_MOST_ROUNDS = 8


@dataclass(frozen=True)
class RowMap:
    ids: pl.Series
    handles: Bytes
    """Shape (rows, 16)."""
    people: pl.DataFrame | None = None
    """Each row's person `number`, and the `digest` of its spelling: null once it is withdrawn."""

    def frame(self) -> pl.DataFrame:
        frame = pl.DataFrame({"id": self.ids, "handle": hexadecimal(self.handles)})
        return frame if self.people is None else frame.hstack(self.people)


def map_path(encoded: Path) -> Path:
    """Where the map of an encoded file goes."""
    return encoded.parent / f"{encoded.stem}.ids"


class RowMapWriter:
    """Takes every row of `ids` once. It fetches IDs in a few rounds, never holding all of many."""

    def __init__(
        self,
        file: BinaryIO,
        ids: "RowIds",
        precedents: Mapping[str, str],
        people: pl.DataFrame | None = None,
    ) -> None:
        self._file, self._ids, self._people = file, ids, people
        self._waiting: list[tuple[Integers, Bytes]] = []
        self._taken = self._written = 0
        notes = "".join(f",{key}={value.replace(',', '/')}" for key, value in precedents.items())
        columns = "" if people is None else "," + ",".join(_PEOPLE)
        file.write(_HEADER + f"{columns}{notes}\n".encode())

    def append(self, rows: Integers, handles: Bytes) -> None:
        self._waiting.append((rows, handles))
        self._taken += len(rows)
        enough = max(_ROUND_ROWS, len(self._ids) // _MOST_ROUNDS)
        if self._taken >= min(self._written + enough, len(self._ids)):
            self._write_waiting()

    def _write_waiting(self) -> None:
        ids = self._ids.gather(np.concatenate([rows for rows, _ in self._waiting]))
        for rows, handles in self._waiting:
            people = None if self._people is None else self._people[rows]
            self._file.write(_lines(RowMap(ids[: len(handles)], handles, people)))
            ids = ids[len(handles) :]
        self._waiting, self._written = [], self._taken


def extend_row_map(
    path: Path, part: RowMap, seen: os.stat_result, *, replace: bool = False
) -> None:
    """Add rows, all or none, to a map that is still as it was `seen`, or `replace` its rows."""
    with written(path.resolve(), private=True) as file:
        with path.open("rb") as old:
            file.write(old.readline())
            if not replace:
                shutil.copyfileobj(old, file, _COPY_BYTES)
                old.seek(-1, os.SEEK_END)
                file.write(b"" if old.read() == b"\n" else b"\n")
        file.write(_lines(part))
        file.flush()
        os.fsync(file.fileno())
        now = path.stat()
        if (now.st_size, now.st_mtime_ns) != (seen.st_size, seen.st_mtime_ns):
            raise BloomlinkError(f"Another command changed {path} meanwhile. Repeat this one.")


def set_aside(path: Path) -> Path | None:
    """Copy a map that is about to be replaced, if there is one, to a name that is still free."""
    if not path.is_file():
        return None
    names = (path.with_suffix(f".replaced-{number}.ids") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    with path.open("rb") as old, written(copy, private=True) as file:
        shutil.copyfileobj(old, file, _COPY_BYTES)
    return copy


def read_row_map(path: Path, only: pl.Expr | None = None) -> RowMap:
    """All rows, or those that meet a condition on the columns `id` and `handle`."""
    with _scanned(path) as rows:
        return _parsed(path, (rows if only is None else rows.filter(only)).collect(), only is None)


def first_handle(path: Path) -> bytes:
    with _scanned(path) as rows:
        return _parsed(path, rows.head(1).collect(), True).handles.tobytes()


def count_people(path: Path) -> int:
    with _scanned(path) as rows:
        shared = "number" in rows.collect_schema()
        return int(
            rows.select(pl.col("handle").n_unique() if shared else pl.len()).collect().item()
        )


def read_precedents(path: Path) -> dict[str, str]:
    """How the table behind a map was read, where that was unusual."""
    with path.open("rb") as file:
        header = file.readline(_HEADER_BYTES).rstrip()
    if not re.fullmatch(_HEADER + rb"(,number,digest)?(,[a-z-]+=[^,]+)*", header):
        raise _refusal(path)
    notes = (note.partition("=") for note in header.decode(errors="replace").split(","))
    return {key: value.replace("/", ",") for key, _, value in notes if value}


def _lines(part: RowMap) -> bytes:
    return part.frame().write_csv(include_header=False).encode()


@contextmanager
def _scanned(path: Path) -> Iterator[pl.LazyFrame]:
    read_precedents(path)
    try:
        yield pl.scan_csv(path, infer_schema=False, glob=False)
    except pl.exceptions.PolarsError:
        raise _refusal(path) from None


def _parsed(path: Path, frame: pl.DataFrame, needs_rows: bool) -> RowMap:
    digits = frame["handle"].fill_null("")
    well_formed = digits.str.contains(f"^[0-9a-f]{{{2 * HANDLE_BYTES}}}$").all()
    if not well_formed or (needs_rows and frame.is_empty()):
        raise _refusal(path)
    handles = np.frombuffer(bytes.fromhex(digits.str.join("").item()), np.uint8)
    people = frame.select(*_PEOPLE).cast(pl.Schema(_PEOPLE)) if "number" in frame.columns else None
    return RowMap(frame["id"].fill_null(""), handles.reshape(-1, HANDLE_BYTES), people)


def _refusal(path: Path) -> BloomlinkError:
    return BloomlinkError(
        f"{path} is not a row map, or it is damaged. "
        "Use the .ids file that `owner encode` wrote beside the encoded file."
    )
