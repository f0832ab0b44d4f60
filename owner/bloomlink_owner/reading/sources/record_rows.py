"""Leaving out the rows of a sheet or a text file that are not records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

_TOTALS = ("Total", "TOTAL", "Total:", "Totals", "Grand Total", "Summe", "Gesamt")
_FENCE = "```"
"""The last line of a table that was copied from a Markdown page."""


@dataclass
class RecordRows:
    """Without blank rows, totals, and the header where it comes again, as in joined exports."""

    columns: tuple[str, ...]
    rows: Callable[[], Iterator[pl.DataFrame]]
    _left_out: int = 0

    def chunks(self) -> Iterator[pl.DataFrame]:
        left_out = 0
        for chunk in self.rows():
            first = chunk.to_series(0).str.strip_chars().fill_null("")
            suspects = first.is_in(["", _FENCE, self.columns[0], *_TOTALS]).arg_true()
            if len(suspects):
                blank, other = chunk[suspects].select(self._tests())
                left_out += int((other & ~blank).sum())
                dropped = suspects.filter(blank | other).implode()
                chunk = chunk.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(dropped))
            yield chunk
        self._left_out = left_out

    def remarks(self) -> list[str]:
        if not self._left_out:
            return []
        return [
            f"Rows left out, because they repeat the header or hold totals: {self._left_out:,}."
        ]

    def _tests(self) -> list[pl.Expr]:
        cells = [pl.nth(n).str.strip_chars().fill_null("") for n in range(len(self.columns))]
        header = pl.all_horizontal(
            cell == name for cell, name in zip(cells, self.columns, strict=True)
        )
        rest = pl.concat_str([pl.lit(""), *cells[1:]], separator=" ")
        total = cells[0].is_in(_TOTALS) & ~rest.str.contains(r"\p{L}|\d[/-]\d")
        blank = pl.all_horizontal(cells[0].is_in(["", _FENCE]), *(cell == "" for cell in cells[1:]))
        return [blank.alias("blank"), (header | total).alias("other")]
