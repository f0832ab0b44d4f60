"""dBase files, and DATASUS's DBC, which is one with its records compressed.

The records have fixed widths, so NumPy slices them. The libraries for DBF take a path and make an
object of each cell, which would be slow and would put a DBC's plaintext on disk.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.header_row import distinct_headers, refuse_long
from bloomlink_owner.reading.sources.source import Source

_HEADER = struct.Struct("<4xIHH17xB2x")
_COLUMN = struct.Struct("<11sc4xB15x")
_VERSIONS = b"\x03\x30\x31\x32\x83\x8b\xf5"
_TEXT_TYPES, _INTEGER = b"CNFDLV", b"I"
_CODE_PAGES = {1: "cp437", 2: "cp850", 0x26: "cp866", 0x64: "cp852", 0x65: "cp866"}
_CODE_PAGES |= {0xC8: "cp1250", 0xC9: "cp1251", 0xCA: "cp1254", 0xCB: "cp1253"}
_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True)
class _Header:
    rows: int
    size: int
    row_size: int
    code_page: int
    columns: list[tuple[bytes, bytes, int]]
    """Each column's name, type and width."""

    @classmethod
    def of(cls, start: bytes) -> Self:
        rows, size, row_size, code_page = _HEADER.unpack_from(start)
        columns = []
        for place in range(_HEADER.size, min(size, len(start)) - _COLUMN.size + 1, _COLUMN.size):
            if start[place] == ord("\r"):
                break
            columns.append(_COLUMN.unpack_from(start, place))
        return cls(rows, size, row_size, code_page, columns)


def is_dbase(file: File) -> bool:
    if len(file.start) < _HEADER.size or file.start[0] not in _VERSIONS:
        return False
    header = _Header.of(file.start)
    return bool(header.columns) and header.row_size == 1 + sum(c[2] for c in header.columns)


def open_dbase(file: File, encoding: str | None) -> Source:
    header = _Header.of(file.start)
    refuse_long(header.rows, file.name)
    stored = _unpacked(file, header) if file.suffix == ".dbc" else file
    encoding = encoding or _CODE_PAGES.get(header.code_page)
    names = distinct_headers(
        [name.split(b"\0")[0].decode("latin-1") for name, *_ in header.columns]
    )
    kinds = {name: kind for name, (_, kind, _) in zip(names, header.columns, strict=True)}
    formats = ["<i4" if kind == _INTEGER else f"S{width}" for _, kind, width in header.columns]
    layout = np.dtype([("\0deleted", "S1"), *zip(names, formats, strict=True)])
    columns = tuple(name for name, kind in kinds.items() if kind in _TEXT_TYPES + _INTEGER)

    def chunks() -> Iterator[pl.DataFrame]:
        step = max(_BLOCK_BYTES // header.row_size, 1)
        with stored.open() as stream:
            stream.read(header.size)
            for start in range(0, header.rows, step):
                size = min(step, header.rows - start) * header.row_size
                if len(block := stream.read(size)) < size or layout.itemsize != header.row_size:
                    raise file.damaged("dBase file")
                records = np.frombuffer(block, layout)
                records = records[records["\0deleted"] != b"*"]
                cells = {name: np.ascontiguousarray(records[name]) for name in columns}
                yield pl.DataFrame({name: _text(cells[name], encoding) for name in columns})

    remarks = [
        f"Column {name} is left out: its type is not read." for name in names if name not in columns
    ]
    return Source(file.name, columns, chunks, remarks.copy)


def _unpacked(file: File, header: _Header) -> File:
    file.refuse_unpacking(header.rows * header.row_size)
    with file.parsing("DBC file", ValueError, OSError):
        content = library("datasus_dbc", file).decompress_bytes(file.content())
    return File(file.name, file.place, lambda: io.BytesIO(content))


def _text(stored: NDArray[Any], encoding: str | None) -> pl.Series:
    """A column's cells. Python decodes only the distinct ones that are more than ASCII."""
    if stored.dtype.kind != "S":
        return pl.Series(stored).cast(pl.String)
    cells = pl.Series(stored)
    foreign = pl.Series(stored.view(np.uint8).reshape(-1, stored.itemsize).max(1, initial=0) > 127)
    text = cells.set(foreign, None).cast(pl.String)
    if len(distinct := cells.filter(foreign).unique()):
        decoded = [_decoded(cell, encoding) for cell in distinct]
        text = text.fill_null(cells.replace_strict(distinct, decoded, default=None))
    return text.str.strip_chars(" \0")


def _decoded(cell: bytes, encoding: str | None) -> str:
    """Where no code page is given, a cell is UTF-8 if it can be, and otherwise Windows-1252."""
    try:
        return cell.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        return cell.decode(encoding or "cp1252", "replace")
    except LookupError:
        raise BloomlinkError("--encoding takes a name such as cp850 or utf-8.") from None
