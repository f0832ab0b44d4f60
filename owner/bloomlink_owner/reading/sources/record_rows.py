"""Leaving out the rows of a sheet or a text file that are not records."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from bloomlink_owner.reading.sources.source import Source

_TOTALS = ("Total", "TOTAL", "Total:", "Totals", "Grand Total", "Summe", "Gesamt")
_FENCE = "```"
"""The last line of a table that was copied from a Markdown page."""


def records_only(source: Source) -> Source:
    """Without blank rows, totals, and the header where it comes again, as in joined exports."""
    remarks: list[str] = []

    def chunks() -> Iterator[pl.DataFrame]:
        left_out = 0
        for chunk in source.read():
            first = chunk.to_series(0).str.strip_chars().fill_null("")
            suspects = first.is_in(["", _FENCE, source.columns[0], *_TOTALS]).arg_true()
            if len(suspects):
                blank, other = chunk[suspects].select(_tests(source.columns))
                left_out += int((other & ~blank).sum())
                dropped = suspects.filter(blank | other).implode()
                chunk = chunk.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(dropped))
            yield chunk
        remark = f"Rows left out, because they repeat the header or hold totals: {left_out:,}."
        remarks[:] = [remark] if left_out else []

    return replace(source, read=chunks, remarks=lambda: source.remarks() + remarks)


def _tests(columns: tuple[str, ...]) -> list[pl.Expr]:
    """Whether a row is blank, and whether it is the header or a total."""
    cells = [pl.nth(n).str.strip_chars().fill_null("") for n in range(len(columns))]
    header = pl.all_horizontal(cell == name for cell, name in zip(cells, columns, strict=True))
    rest = pl.concat_str([pl.lit(""), *cells[1:]], separator=" ")
    total = cells[0].is_in(_TOTALS) & ~rest.str.contains(r"\p{L}|\d[/-]\d")
    blank = pl.all_horizontal(cells[0].is_in(["", _FENCE]), *(cell == "" for cell in cells[1:]))
    return [blank.alias("blank"), (header | total).alias("other")]
