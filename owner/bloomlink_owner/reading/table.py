"""A user's table: its rows, their IDs, and the fields that it can supply."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading.cleaner import Cleaner, Conventions, field_columns
from bloomlink_owner.reading.columns.headers import meaning
from bloomlink_owner.reading.columns.roles import assign_roles, kind_of
from bloomlink_owner.reading.conventions.inference import convention_remarks, infer_conventions
from bloomlink_owner.reading.conventions.pivot_year import pivot_year, with_pivot_year
from bloomlink_owner.reading.conventions.survey import Survey, address_contents, survey
from bloomlink_owner.reading.options import DEFAULTS, ReadOptions
from bloomlink_owner.reading.row_ids import IdColumn, RowIds, RowNumbers, all_ids
from bloomlink_owner.reading.sources.source import Source, open_source

_GLIMPSE_ROWS = 2_000
_LISTED_COLUMNS = 20


def open_table(source: Any, options: ReadOptions = DEFAULTS) -> "Table":
    """Open a path, a Polars frame or a pandas frame, and recognise its columns."""
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "frame"
    return Table(name, open_source(source, options), options)


class Table:
    def __init__(self, name: str, source: Source, options: ReadOptions) -> None:
        first = next(source.chunks(), None)
        if first is None:
            raise BloomlinkError(f"{source.name} has a header but no rows. Export it again.")
        self.name = name
        """The file's name without its folder and extension."""
        self.source = source
        self.options = options
        self.glimpse = first.gather_every(-(-first.height // _GLIMPSE_ROWS))
        """Some of the rows, from which the columns were recognised."""
        named = options.id_column
        self.id_column = source.position(named) if named else source.find("id")
        self.roles = assign_roles(source, self.glimpse, options.mapping, self.id_column)
        self.whole_name = "name" in self.roles
        self._in_address = address_contents(self.glimpse, self.roles)
        self.columns = field_columns(self.roles, self._in_address, self.glimpse)
        """The positions of each field's columns."""
        self.fields = tuple(
            with_pivot_year(Field(name=key, kind=kind_of(key) or Kind.TEXT)) for key in self.columns
        )
        self._conventions: dict[int, Conventions] = {}

    @property
    def rows(self) -> int:
        return self._survey.rows

    def conventions(self, fields: Sequence[Field]) -> Conventions:
        """How the file writes things, with two-digit years as these fields take them."""
        if (pivot := pivot_year(fields)) not in self._conventions:
            self._conventions[pivot] = infer_conventions(
                self.source,
                self.roles,
                self._survey,
                self._in_address,
                self.options.date_order,
                pivot,
            )
        return self._conventions[pivot]

    @remembered
    def _survey(self) -> Survey:
        return survey(self.source, self.roles)

    def ids(self) -> pl.Series:
        """Each row's ID as the file has it, or else its number, from 1."""
        return all_ids(self.row_ids())

    def row_ids(self) -> RowIds:
        """The same IDs, checked but left in the file."""
        if self.id_column is None:
            return RowNumbers(self.rows)
        return IdColumn(self.source, self.id_column)

    def supplier(self, field: Field) -> str | None:
        """Which of this table's fields stands for a study's, which may have any name."""
        if kind_of(field.name) is field.kind:
            return field.name if field.name in self.columns else None
        meant = meaning(field.name)
        names = [meant.role] if meant else []
        names += [own.name for own in self.fields]
        return next((n for n in names if n in self.columns and kind_of(n) is field.kind), None)

    def suppliers(self, fields: Sequence[Field], names: Names) -> dict[str, str | None]:
        """Each field's supplier. Divided again, any name of three words yields a middle name."""
        spare = {Kind.MIDDLE: "middle"} if names is Names.WHOLE else {}
        return {field.name: self.supplier(field) or spare.get(field.kind) for field in fields}

    def mapping(self, fields: Sequence[Field]) -> str:
        """For printing: the columns that each field comes from, and remarks on the reading."""
        sources = {field.name: self.columns.get(self.supplier(field) or "", []) for field in fields}
        used = {self.id_column, *(n for positions in sources.values() for n in positions)}
        unused = [n for n in range(len(self.source.columns)) if n not in used]
        lines = [
            f"{name:<12} <- {self._headers(positions) or '(no column)'}"
            for name, positions in sources.items()
        ]
        ids = "the row number" if self.id_column is None else self._headers([self.id_column])
        lines.append(f"{'row ID':<12} <- {ids}")
        if unused:
            lines.append(f"Not used: {self._headers(unused)}")
        lines += [
            *convention_remarks(self.conventions(fields), self._survey),
            *self.source.remarks(),
        ]
        return "\n".join(f"  {line}" for line in lines)

    def _headers(self, positions: list[int]) -> str:
        listed = ", ".join(self.source.columns[n] for n in positions[:_LISTED_COLUMNS])
        more = len(positions) - _LISTED_COLUMNS
        return f"{listed} and {more} more" if more > 0 else listed

    def batches(
        self, fields: Sequence[Field], names: Names, each: Callable[..., Iterator[Any]] = map
    ) -> Iterator[pl.DataFrame]:
        """The cleaned fields in input order, null where a value or a column is missing.

        `each` maps a function over the chunks, and may use threads.
        """
        clean = partial(
            self._clean, fields=fields, names=names, conventions=self.conventions(fields)
        )
        yield from each(clean, self.source.chunks())

    def cleaned(self, fields: Sequence[Field], names: Names) -> pl.DataFrame:
        return pl.concat(self.batches(fields, names), rechunk=True)

    def sample(self, fields: Sequence[Field], names: Names, rows: int) -> pl.DataFrame:
        """At most `rows` cleaned rows, chosen and ordered by their cells, not by their places."""
        used = dict.fromkeys(str(n) for role in sorted(self.roles) for n in self.roles[role])
        digest = pl.struct(pl.col(used or ["0"]).fill_null("")).hash()
        chosen = pl.DataFrame()
        for chunk in self.source.chunks():
            candidates = chunk.select(*used, digest=digest)
            if chosen.height == rows:
                candidates = candidates.filter(pl.col("digest") < chosen["digest"][-1])
            chosen = pl.concat([chosen, candidates], how="diagonal").sort("digest").head(rows)
        cleaned = self._clean(chosen, fields, names, self.conventions(fields))
        # Ordered by cleaned values, a small file gives one sample however it is written.
        return cleaned[cleaned.hash_rows().arg_sort()] if fields else cleaned

    def _clean(
        self, chunk: pl.DataFrame, fields: Sequence[Field], names: Names, conventions: Conventions
    ) -> pl.DataFrame:
        cleaner = Cleaner(chunk, self.roles, conventions, names)
        suppliers = self.suppliers(fields, names)
        return pl.DataFrame({name: cleaner.field(own) for name, own in suppliers.items()})
