"""Parsing text that is not one regular row to a line, without ever dropping or shifting a row."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError

_FRAME_CELLS = 500_000


@dataclass
class IrregularParser:
    name: str
    columns: tuple[str, ...]
    separator: str
    spaced: bool
    """Whether spaces may come between a separator and a quoted cell."""
    line: int
    """The number of the last line read."""
    short_rows: int = 0

    def parse(self, block: str, following: Iterator[str]) -> Iterator[pl.DataFrame]:
        """The block's rows. A quoted cell that it cuts in two is read on from `following`."""
        lines = deque(line + "\n" for line in block.removesuffix("\n").split("\n"))
        schema = dict.fromkeys(self.columns, pl.String)
        while lines:
            rows: list[list[str]] = []
            while lines and len(rows) * len(schema) < _FRAME_CELLS:
                start = self.line + 1
                if any(row := self._next_row(lines, following)):
                    rows.append(self._fitted(row, start))
            yield pl.DataFrame(rows, schema, orient="row")

    def _next_row(self, lines: deque[str], following: Iterator[str]) -> list[str]:
        if '"' not in lines[0]:
            self.line += 1
            return self._split(lines.popleft())
        taken: list[str] = []

        def take() -> Iterator[str]:
            while line := lines.popleft() if lines else next(following, ""):
                taken.append(line)
                yield line

        try:
            row = self._quoted(take(), strict=True)
            # Two stray quotation marks can pair up, and would swallow the rows between them.
            if len(taken) == 1 or not all(map(self._looks_whole, taken)):
                self.line += len(taken)
                return row
        except csv.Error:
            pass
        self.line += 1
        # If what follows is not rows, the quotation mark is no stray: it opens a huge cell.
        rows = sum(line.count(self.separator) >= len(self.columns) - 1 for line in taken)
        if 2 * rows < sum(map(bool, map(str.strip, taken))):
            raise self._unpaired()
        lines.extendleft(reversed(taken[1:]))
        return self._with_stray_quotes(taken[0])

    def _with_stray_quotes(self, line: str) -> list[str]:
        if len(row := self._split(line)) == len(self.columns):
            return row
        if len(line) <= csv.field_size_limit():
            row = self._quoted(iter([line.rstrip("\n")]), strict=False)
        if len(row) != len(self.columns):
            raise self._unpaired()
        return row

    def _unpaired(self) -> BloomlinkError:
        return BloomlinkError(
            f"{self.name}, line {self.line}: a cell's quotation marks do not pair up, or it has "
            f"more than {limits.MAX_CELL_CHARACTERS:,} characters. Mend that line."
        )

    def _quoted(self, lines: Iterator[str], *, strict: bool) -> list[str]:
        return next(
            csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict)
        )

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\n").split(self.separator)

    def _looks_whole(self, line: str) -> bool:
        return line.count(self.separator) == len(self.columns) - 1 > 1

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = len(self.columns)
        if any(cell.strip() for cell in row[width:]):
            raise BloomlinkError(
                f"{self.name}, line {line} has {len(row)} cells, but the header has {width}. "
                "Put quotation marks around a cell that holds the separator."
            )
        self.short_rows += len(row) < width and any(cell.strip() for cell in row)
        return row[:width] + [""] * (width - len(row))
