"""CSV and TSV files, read a block at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import charset_normalizer
import numpy as np
import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.header_row import HEAD_ROWS, HeaderRow, find_header
from bloomlink_owner.reading.sources.irregular_csv import IrregularParser

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SAMPLE_BYTES = 1 << 16
_HEAD_CHARACTERS = 1 << 18
_BLOCK_CHARACTERS = 8 << 20


def _detect_encoding(path: Path) -> str:
    """The encoding of the first stretch of the file that is more than ASCII."""
    with path.open("rb") as file:
        stretches = iter(lambda: file.read(_SAMPLE_BYTES), b"")
        sample = next((text for text in stretches if not text.isascii() or b"\0" in text), b"")
        if b"\0" not in sample:
            sample += file.readline(_SAMPLE_BYTES)
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise BloomlinkError(
            f"{path} is not a CSV, Excel or Parquet file, or its text is in an unusual encoding. "
            "Save it as CSV in UTF-8, or pass --encoding."
        )
    return match.encoding


def _count(content: bytes, character: str) -> int:
    """Ten times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


class DelimitedFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        self.encoding = encoding or _detect_encoding(path)
        self.short_rows = 0
        """How many rows have fewer cells than the header, as of the last full reading."""
        with self._open() as file:
            start = file.read(_HEAD_CHARACTERS) + next(self._lines(file), "")
        head = list(islice(self._lines(io.StringIO(start)), 3 * HEAD_ROWS))
        self._separator, self._layout = self._choose_separator(head)
        self.columns = self._layout.columns
        space_then_quote = re.compile(re.escape(self._separator) + r' +"[^",;\t|\n]')
        self._spaced = any(space_then_quote.search(line) for line in head)

    def chunks(self) -> Iterator[pl.DataFrame]:
        with self._open() as file:
            above = self._reader(self._lines(file), self._separator)
            for _ in islice(above, self._layout.skip):
                pass
            irregular = IrregularParser(
                str(self._path), self.columns, self._separator, self._spaced, above.line_num
            )
            while block := file.read(_BLOCK_CHARACTERS):
                block += next(self._lines(file), "")
                frame = None if self._spaced else self._parse_regular(block)
                if frame is None:
                    yield from irregular.parse(block, self._lines(file))
                else:
                    irregular.line += frame.height
                    yield frame
            self.short_rows = irregular.short_rows

    def remarks(self) -> list[str]:
        remarks = []
        if not self.encoding.lower().startswith(("utf", "ascii")):
            remarks.append(f"The text was read as {self.encoding}; --encoding overrides that.")
        if self.short_rows:
            remarks.append(
                f"Rows with fewer cells than the header: {self.short_rows:,}. "
                "Their last cells count as empty."
            )
        return remarks

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with self._path.open(encoding=self.encoding) as file:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
        except (UnicodeError, LookupError):
            raise BloomlinkError(
                f"{self._path} cannot be read as {self.encoding} text. "
                "Pass --encoding with the file's encoding, such as utf-8, cp1252 or utf-16."
            ) from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(limits.MAX_LINE_CHARACTERS + 1):
            if len(line) > limits.MAX_LINE_CHARACTERS:
                raise BloomlinkError(
                    f"{self._path} has a line of more than {limits.MAX_LINE_CHARACTERS:,} "
                    "characters. Check that it is a table, and export fewer columns."
                )
            yield line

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
                rows = rows or [[]]  # reading the rows for good says what is wrong, and where
            if layout := find_header(rows, str(self._path)):
                width = len(layout.columns)
                regular = Counter(map(len, rows))[width]
                choices.append(((width > 1, layout.known, regular, width), separator, layout))
        if not any(line.strip(f"{_SEPARATORS} \n") for line in head) or not choices:
            raise BloomlinkError(f"{self._path} is empty. Export the records again.")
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
