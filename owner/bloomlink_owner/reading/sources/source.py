"""A table from anywhere, as columns of text, a chunk of rows at a time."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.columns.headers import header_key
from bloomlink_owner.reading.sources.frames import gathered
from bloomlink_owner.reading.sources.header_row import refuse_long

Result = TypeVar("Result")

_KEPT_BYTES = 192 << 20
"""A file whose cells fit in this much memory is parsed only once."""


@dataclass
class Source:
    name: str
    """What messages call it."""
    columns: tuple[str, ...]
    read: Callable[[], Iterator[pl.DataFrame]]
    remarks: Callable[[], list[str]] = list
    """What its owner should know about how it was read."""
    epoch: str | None = None
    """The origin of dates that are stored as numbers, if the format has one."""
    ordered: bool = True
    """Whether the rows come in the same order next time, so that their numbers can be their IDs."""
    sparse: bool = False
    """Whether the format has fixed columns, of which the empty ones are left out, as in FHIR."""
    parts: Sequence["Source"] = ()
    """The files that it joins, if there are several."""
    _kept: list[pl.DataFrame] | None = field(default=None, repr=False)

    def chunks(self) -> Iterator[pl.DataFrame]:
        """The rows in order. A column's name is its position, so that no header is a pattern."""
        if self._kept is not None:
            waiting = self._kept[::-1]
            while waiting:
                yield waiting.pop()
            return
        kept: list[pl.DataFrame] = []
        size = rows = 0
        for chunk in self.read():
            chunk.columns = [str(position) for position in range(chunk.width)]
            self._refuse_large(chunk, rows)
            rows += chunk.height
            size += int(chunk.estimated_size()) + 16 * chunk.height * chunk.width
            kept = [*kept, chunk] if size <= _KEPT_BYTES else []
            if chunk.height:
                yield chunk
        if size <= _KEPT_BYTES:
            self._kept = [chunk for chunk in kept if chunk.height]

    def forget(self) -> None:
        """Free the kept rows, as a reading under way passes them. They can still be read again."""
        self._kept = None

    def mapped(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """`work` applied to each chunk. A Spark source runs it on the executors."""
        return map(work, self.chunks())

    def find(self, header: str) -> int | None:
        """The position of a column, whatever the case and punctuation of its header."""
        if header in self.columns:
            return self.columns.index(header)
        keys, key = [header_key(column) for column in self.columns], header_key(header)
        return keys.index(key) if key and key in keys else None

    def position(self, header: str) -> int:
        if (position := self.find(header)) is None:
            raise BloomlinkError(
                f"{self.name} has no column {header}. Check the spelling against its header row."
            )
        return position

    def _refuse_large(self, chunk: pl.DataFrame, before: int) -> None:
        refuse_long(before + chunk.height, self.name)
        longest = chunk.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)
        for header, cells, size in zip(self.columns, chunk, longest, strict=True):
            if size <= limits.MAX_CELL_CHARACTERS:
                continue
            if len(long := (cells.str.len_chars() > limits.MAX_CELL_CHARACTERS).arg_true()):
                raise BloomlinkError(
                    f"{self.name}, row {before + long[0] + 1}, column {header}: a cell has more "
                    f"than {limits.MAX_CELL_CHARACTERS:,} characters. Shorten it, or export the "
                    "file without that column."
                )


def held(chunks: Iterable[pl.DataFrame], name: str) -> Callable[[], Iterator[pl.DataFrame]]:
    """Read rows once, because they may change or are slow to parse, and keep them compressed."""
    packed, rows = [], 0
    for chunk in gathered(chunks):
        refuse_long(rows := rows + chunk.height, name)
        packed.append(chunk.write_ipc(None, compression="lz4").getvalue())
    return lambda: (pl.read_ipc(io.BytesIO(content)) for content in packed)
