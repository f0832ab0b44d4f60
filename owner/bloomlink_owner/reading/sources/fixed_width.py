"""Text whose columns have fixed widths, which a layout file gives."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.cleaning.text import only_if
from bloomlink_owner.reading.columns.headers import header_key
from bloomlink_owner.reading.sources.delimited import open_delimited
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.header_row import distinct_headers
from bloomlink_owner.reading.sources.record_rows import records_only
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.sources.text_file import TextFile

_BLOCK_CHARACTERS = 16 << 20
_LAYOUT_HEADERS = {
    "name": ("name", "column", "field", "variable"),
    "start": ("start", "begin", "from", "position"),
    "width": ("width", "length", "len", "size"),
    "end": ("end", "stop", "to"),
}


def open_fixed_width(text: TextFile, layout: Path) -> Source:
    names, starts, widths = _read_layout(layout)
    columns = distinct_headers(names)
    places = dict(zip(columns, zip(starts, widths, strict=True), strict=True))

    def chunks() -> Iterator[pl.DataFrame]:
        with text.open() as stream:
            while block := text.block(stream, _BLOCK_CHARACTERS):
                try:
                    yield _cells(pl.Series([block]).str.split("\n")[0], places)
                except pl.exceptions.ComputeError:
                    raise BloomlinkError(
                        f"{layout} cuts a letter of {text.file} in two. Mend it."
                    ) from None

    return records_only(Source(text.file.name, columns, chunks, text.remarks))


def _cells(lines: pl.Series, places: dict[str, tuple[int, int]]) -> pl.DataFrame:
    """Cut by letters, or by bytes if the lines have one length in bytes but not in letters."""
    line = pl.first()
    filled = lines.filter(lines != "")
    if filled.str.len_bytes().n_unique() == 1 < filled.str.len_chars().n_unique():
        cut = [
            line.cast(pl.Binary).bin.slice(at - 1, n).cast(pl.String) for at, n in places.values()
        ]
    else:
        lines = lines.to_frame().select(only_if(r"\p{M}", line, _composed)).to_series()
        cut = [line.str.slice(at - 1, n) for at, n in places.values()]
    named = (cells.str.strip_chars().alias(name) for name, cells in zip(places, cut, strict=True))
    return lines.to_frame().select(named)


def _composed(line: pl.Expr) -> pl.Expr:
    """With each accent part of its letter, so that it takes no place of its own."""
    return line.str.normalize("NFC")


def _read_layout(path: Path) -> tuple[list[str], list[int], list[int]]:
    """Each column's name, its first character counted from 1, and its width."""
    table = open_delimited(TextFile(File.at(path), None))
    keys = [header_key(header) for header in table.columns]
    rows = next(table.chunks(), pl.DataFrame())
    found = {
        role: rows[:, keys.index(key)].str.strip_chars()
        for role, known in _LAYOUT_HEADERS.items()
        for key in known
        if key in keys and rows.height
    }
    start, width, end = (
        found[role].cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
        if role in found
        else None
        for role in ("start", "width", "end")
    )
    if width is None and start is not None and end is not None:
        width = end - start + 1
    if start is None and width is not None:
        start = width.cum_sum() - width + 1
    if "name" not in found or start is None or width is None or not _are_places(start, width):
        raise BloomlinkError(
            f"{path} is not a layout. Write a CSV file with the header name,start,width or "
            "name,start,end and a row for each column, where the first character is 1."
        )
    return found["name"].fill_null("").to_list(), start.to_list(), width.to_list()


def _are_places(*numbers: pl.Series) -> bool:
    return pl.concat(numbers).is_between(1, limits.MAX_LINE_CHARACTERS).fill_null(False).all()
