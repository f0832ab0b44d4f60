"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from typing import IO

import fastexcel
import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.frames import frame_chunks
from bloomlink_owner.reading.sources.header_row import (
    HEAD_ROWS,
    HeaderRow,
    find_header,
    refuse_wide,
)
from bloomlink_owner.reading.sources.record_rows import records_only
from bloomlink_owner.reading.sources.source import Source

_BLOCK_BYTES = 1 << 22
_FILLED_CELL = r'[<:]c (?:[^>]* )?r="[A-Z]{1,7}[0-9]{1,10}"(?:[^>]*[^/>])?>'


def open_workbook(file: File, sheet: str | None) -> Source:
    cells = _read_sheet(file, sheet)
    columns = tuple(cells.columns)
    return records_only(Source(file.name, columns, lambda: frame_chunks(cells), epoch="excel"))


def _read_sheet(file: File, sheet: str | None) -> pl.DataFrame:
    """The named sheet, or else the only one that holds people, as text."""
    with file.open() as stream:
        content = stream.read(limits.MAX_WORKBOOK_BYTES + 1)
    try:
        _refuse_large(file, content)
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise BloomlinkError(
                f"{file} has no sheet {sheet}. Its sheets are {', '.join(book.sheet_names)}."
            )
        tables = _tables(book, [sheet] if sheet else book.sheet_names, file)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise BloomlinkError(
            f"{file} is damaged, protected by a password, or not a workbook. "
            "Save it again as .xlsx or CSV."
        ) from None
    if not tables:
        raise BloomlinkError(f"{file} is empty. Export the records again.")
    tables = {name: table for name, table in tables.items() if table[1].known > 1} or tables
    if len(tables) > 1:
        raise BloomlinkError(
            f"{file} has several sheets of records: {', '.join(tables)}. Choose one with --sheet."
        )
    [(cells, layout)] = tables.values()
    return cells.slice(layout.skip).rename(dict(zip(cells.columns, layout.columns, strict=True)))


def _tables(
    book: fastexcel.ExcelReader, names: list[str], file: File
) -> dict[str, tuple[pl.DataFrame, HeaderRow]]:
    tables = {}
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        if sheet.width and (sheet.visible == "visible" or len(names) == 1):
            cells = sheet.to_polars()
            if layout := find_header(cells.head(HEAD_ROWS).rows(), str(file)):
                tables[name] = cells, layout
    return tables


def _refuse_large(file: File, content: bytes) -> None:
    """A workbook is read whole, and each sheet as a rectangle out to its farthest cell."""
    _refuse_bytes(file, len(content))
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _refuse_bytes(file, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.endswith(".xml") and ("worksheets/" in name or "sharedStrings" in name):
                with archive.open(name) as part:
                    _refuse_extent(file, *_extent(part, file))


def _refuse_bytes(file: File, size: int) -> None:
    if size > limits.MAX_WORKBOOK_BYTES:
        raise BloomlinkError(
            f"{file} unpacks to more than {limits.MAX_WORKBOOK_BYTES >> 20} MiB. "
            "Save the sheet as CSV."
        )


def _refuse_extent(file: File, rows: int, columns: int) -> None:
    refuse_wide(columns, str(file))
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise BloomlinkError(
            f"{file} has a sheet of more than {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete any stray cells far from the table, or save the sheet as CSV."
        )


def _extent(sheet: IO[bytes], file: File) -> tuple[int, int]:
    """The last row and the last column that hold a value."""
    rows, columns, text = 0, 0, b""
    while block := sheet.read(_BLOCK_BYTES):
        if len(block) == _BLOCK_BYTES and b"<" not in block:
            raise BloomlinkError(
                f"{file} has a cell of more than {limits.MAX_CELL_CHARACTERS:,} characters. "
                "Shorten it."
            )
        text = text[-200:] + block
        cells = pl.Series([text.decode("ascii", "ignore")]).str.extract_all(_FILLED_CELL)[0]
        rows = max(rows, *cells.str.extract(r'r="[A-Z]+(\d+)').cast(pl.Int64).top_k(1), 0)
        for letters in cells.str.extract('r="([A-Z]+)').unique():
            number = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
            columns = max(columns, number)
    return rows, columns
