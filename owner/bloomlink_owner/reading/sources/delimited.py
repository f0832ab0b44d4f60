"""CSV and TSV files, read a block at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.header_row import HEAD_ROWS, HeaderRow, find_header
from bloomlink_owner.reading.sources.irregular_csv import IrregularParser
from bloomlink_owner.reading.sources.record_rows import records_only
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.sources.text_file import TextFile

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_PADDING = re.compile(r"\S {3,}\S")
_HEAD_CHARACTERS = 1 << 18
_BLOCK_CHARACTERS = 8 << 20


def open_delimited(text: TextFile) -> Source:
    file = DelimitedFile(text)
    return records_only(Source(text.file.name, file.columns, file.chunks, file.remarks))


def _count(content: bytes, character: str) -> int:
    """Occurrences of the character. This is ten times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


class DelimitedFile:
    def __init__(self, text: TextFile) -> None:
        self._text, self._name = text, text.file.name
        self.short_rows = 0
        """How many rows have fewer cells than the header, as of the last full reading."""
        with self._text.open() as file:
            start = text.block(file, _HEAD_CHARACTERS)
        head = list(islice(self._text.lines(io.StringIO(start)), 3 * HEAD_ROWS))
        self._separator, self._layout = self._choose_separator(head)
        self.columns = self._layout.columns
        if len(self.columns) == 1 and 2 * sum(map(bool, map(_PADDING.search, head))) > len(head):
            raise BloomlinkError(
                f"{self._name} has columns of fixed width. Say where each is with --layout."
            )
        space_then_quote = re.compile(re.escape(self._separator) + r' +"[^",;\t|\n]')
        self._spaced = any(space_then_quote.search(line) for line in head)

    def chunks(self) -> Iterator[pl.DataFrame]:
        with self._text.open() as file:
            above = self._reader(self._text.lines(file), self._separator)
            for _ in islice(above, self._layout.skip):
                pass
            irregular = IrregularParser(
                self._name, self.columns, self._separator, self._spaced, above.line_num
            )
            while block := self._text.block(file, _BLOCK_CHARACTERS):
                frame = None if self._spaced else self._parse_regular(block)
                if frame is None:
                    yield from irregular.parse(block, self._text.lines(file))
                else:
                    irregular.line += frame.height
                    yield frame
            self.short_rows = irregular.short_rows

    def remarks(self) -> list[str]:
        remarks = self._text.remarks()
        if self.short_rows:
            remarks.append(
                f"Rows with fewer cells than the header: {self.short_rows:,}. "
                "Their last cells count as empty."
            )
        return remarks

    @staticmethod
    def _reader(lines: Iterator[str], separator: str) -> "Reader":
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    def _choose_separator(self, head: list[str]) -> tuple[str, HeaderRow]:
        """The separator that gives the most known headers, and then the most regular rows."""
        choices = []
        for separator in _SEPARATORS:
            rows: list[list[str]] = []
            try:
                rows.extend(islice(self._reader(iter(head), separator), HEAD_ROWS))
            except csv.Error:
                rows = rows or [[]]  # the full reading will say what is wrong, and where
            if layout := find_header(rows, self._name):
                width = len(layout.columns)
                regular = Counter(map(len, rows))[width]
                choices.append(((width > 1, layout.known, regular, width), separator, layout))
        if not any(line.strip(f"{_SEPARATORS} \n") for line in head) or not choices:
            raise BloomlinkError(f"{self._name} is empty. Export the records again.")
        return max(choices, key=lambda choice: choice[0])[1:]

    def _parse_regular(self, block: str) -> pl.DataFrame | None:
        """The block's rows, if each line is one row with exactly the header's cells."""
        content = block.encode()
        lines = _count(content, "\n") + (not content.endswith(b"\n"))
        # Polars fills a short row with nulls, so only the count of separators betrays one.
        extra = _count(content, self._separator) - lines * (len(self.columns) - 1)
        if extra < 0:
            return None
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                separator=self._separator,
                schema=dict.fromkeys(self.columns, pl.String),
            )
        except (pl.exceptions.PolarsError, OSError):  # OSError: it took the text for a zip
            return None
        if extra:
            inside = pl.all().str.count_matches(self._separator, literal=True).sum()
            extra -= sum(frame.select(inside).row(0))
        return frame if frame.height == lines and not extra else None
