"""Excel and OpenDocument workbooks."""

import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.layout import HEAD_ROWS, Layout, find_layout


def read_workbook(path: Path, sheet: str | None) -> pl.DataFrame:
    """The named sheet, or else the only one that holds people, as text."""
    try:
        _refuse_large(path)
        book = fastexcel.read_excel(path.read_bytes())
        if sheet is not None and sheet not in book.sheet_names:
            raise BloomlinkError(
                f"{path} has no sheet {sheet}. Its sheets are {', '.join(book.sheet_names)}."
            )
        tables = _tables(book, [sheet] if sheet else book.sheet_names, path)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise BloomlinkError(
            f"{path} is damaged, protected by a password, or not a workbook. "
            "Save it again as .xlsx or CSV."
        ) from None
    if not tables:
        raise BloomlinkError(f"{path} is empty. Export the records again.")
    tables = {name: table for name, table in tables.items() if table[1].known > 1} or tables
    if len(tables) > 1:
        raise BloomlinkError(
            f"{path} has several sheets of records: {', '.join(tables)}. Choose one with --sheet."
        )
    [(cells, layout)] = tables.values()
    return cells.slice(layout.skip).rename(dict(zip(cells.columns, layout.columns, strict=True)))


def _tables(
    book: fastexcel.ExcelReader, names: list[str], path: Path
) -> dict[str, tuple[pl.DataFrame, Layout]]:
    tables = {}
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        if sheet.width and (sheet.visible == "visible" or len(names) == 1):
            cells = sheet.to_polars()
            if layout := find_layout(cells.head(HEAD_ROWS).rows(), str(path)):
                tables[name] = cells, layout
    return tables


def _refuse_large(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > limits.MAX_WORKBOOK_BYTES:
        raise BloomlinkError(
            f"{path} unpacks to more than {limits.MAX_WORKBOOK_BYTES >> 20} MiB. "
            "Save the sheet as CSV."
        )
