"""Finding the header among the first rows of a file, below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.columns.headers import header_key, meaning

HEAD_ROWS = 100
_DATA = re.compile(r"\d+[/.-]\d+[/.-]\d+|\S+@\w+\.")
_NUMBER = re.compile(r"[\d\W]*\d{3}[\d\W]*$")
_SEXES = {"m", "f", "male", "female"}

Row = Sequence[str | None]


@dataclass(frozen=True)
class HeaderRow:
    columns: tuple[str, ...]
    skip: int
    """The number of rows above the first record."""
    known: int
    """The number of headers that have a meaning."""


def find_header(head: Sequence[Row], name: str) -> HeaderRow | None:
    """The layout of a file that starts with these rows, unless they are all blank."""
    refuse_wide(max(map(len, head), default=0), name)
    rows = [[(cell or "").strip(" \t\r\n\xa0\ufeff") for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return None
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    # The header is among the first few full rows: below them, a match is a coincidence.
    full = [number for number, count in enumerate(filled) if 2 * count > usual][:10]
    data = {number for number in full if _is_data(rows[number], rows[number + 1 : number + 2])}
    known = {number: _known(rows[number]) for number in full}
    # A record may hold a word that is also a header, and a header may be a date, but not many.
    known |= {number: 0 for number in data if known[number] < 3}
    best = max(known, key=lambda number: known[number])
    if known[best] > 1:
        return HeaderRow(distinct_headers(rows[best]), best + 1, known[best])
    for number in full:
        if number in data or any(_NUMBER.match(cell) for cell in rows[number] if not known[number]):
            if filled[number] >= usual:
                break
        elif known[number] or filled[number] >= usual - 1:
            return HeaderRow(distinct_headers(rows[number]), number + 1, known[number])
    first = next(number for number, count in enumerate(filled) if count >= min(usual, 2))
    return HeaderRow(distinct_headers([""] * max(map(len, rows))), first, 0)


def refuse_wide(columns: int, name: str) -> None:
    if columns > limits.MAX_COLUMNS:
        raise BloomlinkError(
            f"{name} has more than {limits.MAX_COLUMNS:,} columns. "
            "Export only the row ID and the identifying columns."
        )


def refuse_long(rows: int, name: str) -> None:
    if rows > limits.MAX_ROWS:
        raise BloomlinkError(f"{name} has more than {limits.MAX_ROWS:,} rows. Split it.")


def _known(row: list[str]) -> int:
    return sum(header_key(cell[:9]) == "id" or meaning(cell) is not None for cell in set(row))


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has a date or an email address, or a sex above another."""
    pairs = (pair for other in below for pair in zip(row, other, strict=False))
    return any(_DATA.match(cell[:100]) for cell in row) or any(
        _SEXES.issuperset(map(str.lower, pair)) for pair in pairs
    )


def distinct_headers(headers: list[str]) -> tuple[str, ...]:
    """A name for every column: its header, made unique, or else its position."""
    names: dict[str, None] = {}
    for position, header in enumerate(headers, 1):
        name = " ".join(header.split()) or f"column{position}"
        while name in names:
            name += f" ({position})"
        names[name] = None
    return tuple(names)
