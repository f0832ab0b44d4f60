"""A user's table: its rows, their IDs, and the fields that it can supply."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study import Field, Names
from bloomlink_common.vocabulary import Kind
from bloomlink_owner.cleaning.date_style import date_style
from bloomlink_owner.cleaning.dates import DateStyle
from bloomlink_owner.reading import survey
from bloomlink_owner.reading.fields import Cleaner, Habits, field_columns
from bloomlink_owner.reading.options import DEFAULTS, ReadOptions
from bloomlink_owner.reading.roles import assign_roles, kind_of
from bloomlink_owner.reading.row_ids import row_ids
from bloomlink_owner.reading.sources import Source, open_source

_SAMPLE_ROWS = 2_000


def open_table(source: Any, options: ReadOptions = DEFAULTS) -> "Table":
    """Open a path, a Polars frame or a pandas frame, and recognise its columns."""
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "frame"
    return Table(name, open_source(source, options), options)


class Table:
    def __init__(self, name: str, source: Source, options: ReadOptions) -> None:
        self.name = name
        """The file's name without its folder and extension."""
        self.source = source
        self._options = options
        first = next(source.chunks(), None)
        if first is None:
            raise BloomlinkError(f"{source.name} has a header but no rows. Export it again.")
        sample = first.gather_every(-(-first.height // _SAMPLE_ROWS))
        self.id_column = (
            source.position(options.id_column) if options.id_column else source.find("id")
        )
        self.roles = assign_roles(source, sample, options.mapping, self.id_column)
        self._in_address = survey.address_contents(sample, self.roles)
        self.columns = field_columns(self.roles, self._in_address)
        """The positions of each field's columns."""
        self.fields = tuple(
            Field(name=name, kind=kind_of(name) or Kind.TEXT) for name in self.columns
        )
        self.whole_name = "name" in self.roles

    @cached_property
    def _survey(self) -> survey.Survey:
        return survey.survey(self.source, self.roles)

    @property
    def rows(self) -> int:
        return self._survey.rows

    def ids(self) -> pl.Series:
        """Each row's ID as the file has it, or else its number, from 1."""
        if self.id_column is None:
            return pl.int_range(1, self.rows + 1, eager=True).cast(pl.String).rename("id")
        return row_ids(self.source, self.id_column)

    def mapping(self, fields: Sequence[Field]) -> str:
        """A line for each field, saying which columns it comes from."""
        lines = []
        for field in fields:
            headers = [self.source.columns[n] for n in self.columns.get(field.name, [])]
            lines.append(f"  {field.name:<12} <- {', '.join(headers) or '(no column)'}")
        return "\n".join(lines)

    def batches(self, fields: Sequence[Field], names: Names) -> Iterator[pl.DataFrame]:
        """The cleaned fields in input order, null where a value or a column is missing."""
        style = DateStyle()
        if "birth_date" in self.roles:
            style = date_style(
                self._survey.counts["birth_date"], self._options.date_order, self.source.name
            )
        habits = Habits(
            style,
            survey.sex_codes(self._survey, self.roles),
            self._survey.gap_marks,
            self._in_address,
        )
        for chunk in self.source.chunks():
            cleaner = Cleaner(chunk, self.roles, habits, names)
            nothing = pl.repeat(None, chunk.height, dtype=pl.String, eager=True)
            yield pl.DataFrame(
                {
                    field.name: cleaner.clean(field.name) if field.name in self.columns else nothing
                    for field in fields
                }
            )

    def cleaned(self, fields: Sequence[Field], names: Names) -> pl.DataFrame:
        return pl.concat(self.batches(fields, names), rechunk=True)
