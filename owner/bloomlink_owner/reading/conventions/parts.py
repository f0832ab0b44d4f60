"""One party's files are read as one column, so they must write things alike."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR
from bloomlink_owner.cleaning import dates, sex
from bloomlink_owner.cleaning.date_style import DateColumn, date_style
from bloomlink_owner.reading.cleaner import role_cells
from bloomlink_owner.reading.columns.headers import header_key
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions.name_order import NameOrder
from bloomlink_owner.reading.conventions.survey import count_rows
from bloomlink_owner.reading.sources.source import Source

_MOST_PARTS = 64
"""More files than this come from one program."""
_SAMPLE_ROWS = 2_000


def refuse_unlike_parts(source: Source, roles: Roles) -> None:
    """Refuse files whose first rows show different conventions, which the larger would hide."""
    seen: dict[str, tuple[str, str]] = {}
    for part in source.parts[:_MOST_PARTS]:
        if (rows := next(part.chunks(), None)) is None:
            continue
        for subject, shown in _shown(rows.head(_SAMPLE_ROWS), roles, source.columns):
            usual, name = seen.setdefault(subject, (shown, part.name))
            if shown != usual:
                raise BloomlinkError(
                    f"{name} and {part.name} write {subject} differently: {usual} and {shown}. "
                    "Export one party's files in the same way."
                )


def _shown(rows: pl.DataFrame, roles: Roles, headers: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    def counts(role: str) -> pl.DataFrame:
        return count_rows(role_cells(rows, roles, role).to_frame("cell"))

    for subject, order in NameOrder.of(rows, roles, None, set()).shown.items():
        yield f"names ({subject})", order
    if "sex" in roles:
        codes = sex.code_counts(counts("sex"))
        if pair := sex.code_pair(codes, header_key(headers[roles["sex"][0]])):
            yield "sex", "m,f" if pair == sex.STANDARD_PAIR else pair
    if "birth_date" in roles:
        days = counts("birth_date")
        with suppress(BloomlinkError):  # the other files may settle what this one cannot
            style = date_style(DateColumn(days, "", ""), DEFAULT_PIVOT_YEAR)
            if style.separated and dates.date_parts(days["cell"])["a"].count():
                yield "birth dates", style.separated
            if style.epoch:
                yield "day numbers", style.epoch
