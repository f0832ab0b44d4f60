"""A user's table: its rows, their IDs, and the fields that it can supply."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import losses
from bloomlink_owner.reading.cleaner import Cleaner, Conventions
from bloomlink_owner.reading.cleaning import Cleaning
from bloomlink_owner.reading.columns.headers import meaning
from bloomlink_owner.reading.columns.roles import assign_roles, kind_of
from bloomlink_owner.reading.conventions.inference import Inference
from bloomlink_owner.reading.conventions.name_order import SAMPLE_ROWS, NameOrder
from bloomlink_owner.reading.conventions.parts import refuse_unlike_parts
from bloomlink_owner.reading.conventions.pivot_year import pivot_year, with_pivot_year
from bloomlink_owner.reading.conventions.survey import address_contents
from bloomlink_owner.reading.conventions.swapped_names import SwappedNames
from bloomlink_owner.reading.field_columns import field_columns
from bloomlink_owner.reading.options import DEFAULTS, ReadOptions
from bloomlink_owner.reading.other_values import is_beside_fields
from bloomlink_owner.reading.person_column import person_column
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.reading.row_ids import IdColumn, RowIds, RowNumbers, all_ids
from bloomlink_owner.reading.sources.formats import is_database, open_source, party_name
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.variants import People, PeopleStream

MOST_SAMPLED = 40_000
_GLIMPSE_ROWS = 2_000
_LISTED_COLUMNS = 20


def open_table(source: Any, options: ReadOptions = DEFAULTS) -> "Table":
    """Open a path, a list of paths, a database's URL or a frame, and recognise its columns."""
    return _recognised(party_name(source), open_source(source, options), options)


def open_tables(
    sources: Mapping[str, Any], options: ReadOptions, each: Callable[..., Iterable[Any]] = map
) -> dict[str, "Table"]:
    """Several parties' tables under one set of options, each of which holds where it can.

    `each` maps a function over the parties, and may use threads.
    """
    has_database = any(map(is_database, sources.values()))

    def opened(source: Any) -> Source:
        own = options
        if has_database and not is_database(source):
            own = replace(own, query=None, table=None)
        if len(sources) > 1 and str(source).lower().endswith((".csv", ".tsv")):
            own = replace(own, layout=None)
        return open_source(source, own)

    def recognised(name: str) -> Table:
        own = {
            header: role
            for header, role in options.mapping.items()
            if found[name].find(header) is not None
            or all(source.find(header) is None for source in found.values())
        }
        return _recognised(name, found[name], replace(options, mapping=own))

    found = dict(zip(sources, each(opened, sources.values()), strict=True))
    return dict(zip(sources, each(recognised, sources), strict=True))


def _recognised(name: str, source: Source, options: ReadOptions) -> "Table":
    table = Table(name, source, options)
    refuse_unlike_parts(source, table.roles)
    return table


def _spread(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    return rows.gather_every(-(-rows.height // most))


class Table:
    def __init__(self, name: str, source: Source, options: ReadOptions) -> None:
        first = next(source.chunks(), None)
        if first is None:
            raise BloomlinkError(f"{source.name} has a header but no rows. Export it again.")
        self.name = name
        """The file's name without its folder and extension."""
        self.source = source
        self.options = options
        self.glimpse = _spread(first, _GLIMPSE_ROWS)
        """Some of the rows, from which the columns were recognised."""
        named = options.id_column
        self.id_column = source.position(named) if named else source.find("id")
        self._stated = {source.position(header) for header in options.mapping}
        roles = assign_roles(source, self.glimpse, options.mapping, self.id_column)
        if not named and self.id_column in roles.get("person", ()):
            self.id_column = None
        self.whole_name = "name" in roles
        self._in_address = address_contents(self.glimpse, roles)
        order = NameOrder.of(_spread(first, SAMPLE_ROWS), roles, options.name_order, self._stated)
        taken = {self.id_column, *self._stated, *(n for ns in roles.values() for n in ns)}
        spare = [n for n in range(len(source.columns)) if n not in taken and "person" not in roles]
        known = Conventions(family_words=order.family_words)
        self._person = person_column(source, order.roles, known, spare)
        self._settle(order, None)

    def _settle(self, order: NameOrder, sex_pair: str | None) -> None:
        self._order = order
        self._swapped: dict[tuple[str, ...], SwappedNames] = {}
        self._readable: set[tuple[int | str | None, ...]] = set()
        self.roles = order.roles | self._person
        self.columns = field_columns(self.roles, self._in_address, self.glimpse)
        """The positions of each field's columns."""
        self.fields = tuple(
            with_pivot_year(Field(name=key, kind=kind_of(key) or Kind.TEXT)) for key in self.columns
        )
        known = Conventions(in_address=self._in_address, family_words=order.family_words)
        self._inference = Inference(
            self.source,
            self.glimpse,
            self.roles,
            tuple(self.columns),
            known,
            self.options,
            sex_pair,
        )

    @property
    def rows(self) -> int:
        return self._inference.survey.rows

    @remembered
    def numbered(self) -> Numbered | None:
        """Its people, if it has a column of person numbers."""
        if "person" not in self.roles:
            return None
        return Numbered.of(self.source.chunks(), self._used, self.person_numbers)

    @property
    def person_numbers(self) -> Callable[[pl.DataFrame], pl.Series]:
        conventions = self.conventions(self.fields)
        cleaner = partial(Cleaner, roles=self.roles, conventions=conventions, names=Names.SPLIT)
        return lambda chunk: cleaner(chunk).person()

    @property
    def people(self) -> int:
        """The rows, less those that repeat a person number."""
        return len(self.numbered) if self.numbered else self.rows

    @property
    def person(self) -> Indexes:
        """Which of those each row is."""
        return self.numbered.person if self.numbered else np.arange(self.rows, dtype=np.int32)

    @property
    def _used(self) -> tuple[str, ...]:
        roles = sorted(self.roles.keys() - {"person"})
        return tuple(dict.fromkeys(str(n) for role in roles for n in self.roles[role]))

    @property
    def precedents(self) -> dict[str, str]:
        """Each unusual reading that a few later rows could not show by themselves."""
        numbers = (quote(self.source.columns[n], safe="") for n in self.roles.get("person", ()))
        person = {"person": headers} if (headers := "+".join(numbers)) else {}
        return self._order.precedents | self._inference.precedents | person

    def follow(self, precedents: Mapping[str, str], *, is_change: bool) -> None:
        """Read as an earlier file was read, wherever this one's rows do not show otherwise.

        A change, which leaves the earlier rows in place, is refused if it shows another name order.
        """
        order = self._order.following(precedents, self.source.name if is_change else None)
        sex_pair = precedents.get("sex")
        if (order.orders, sex_pair) != (self._order.orders, self._inference.earlier_sex_pair):
            self._settle(order, sex_pair)
        self._follow_numbers(precedents.get("person"), is_change=is_change)

    def _follow_numbers(self, headers: str | None, *, is_change: bool) -> None:
        """A few rows cannot show that a column numbers people, nor may they start to."""
        own = self.roles.get("person", [])
        if headers and not own:
            named = [*map(unquote, headers.split("+"))]
            own = [n for n in map(self.source.find, named) if n is not None]
            if len(own) < len(named):
                raise BloomlinkError(
                    f"Your earlier file numbered its people in {' and '.join(named)}, which "
                    f"{self.source.name} lacks. Add that, or name it with --map COLUMN=person."
                )
            self.roles["person"] = own
        elif own and is_change and not headers:
            if self._stated.intersection(own):
                raise BloomlinkError(
                    "Your earlier file had no person numbers. To start using them, send your "
                    "whole table with `owner encode --previous`."
                )
            del self.roles["person"]
        else:
            return
        vars(self).pop("numbered", None)

    def conventions(self, fields: Sequence[Field]) -> Conventions:
        """How the file writes things, with two-digit years as these fields take them."""
        return self._inference.conventions(pivot_year(fields))

    def ids(self) -> pl.Series:
        """Each row's ID as the file has it, or else its number, from 1."""
        return all_ids(self.row_ids(keep=True))

    def row_ids(self, *, keep: bool = False) -> RowIds:
        """The same IDs, checked but left in the file, unless it is to `keep` them."""
        if self.id_column is None and not self.source.ordered:
            raise BloomlinkError(
                f"{self.source.name} has no column named id, and may give its rows in another "
                "order next time. Name the column of row IDs with --id-column."
            )
        if self.id_column is None:
            return RowNumbers(self.rows)
        return IdColumn(self.source, self.id_column, keep=keep)

    def supplier(self, field: Field) -> str | None:
        """Which of this table's fields stands for a study's, which may have any name."""
        if kind_of(field.name) is field.kind:
            return field.name if field.name in self.columns else None
        meant = meaning(field.name)
        names = [meant.role] if meant else []
        names += [own.name for own in self.fields]
        return next((n for n in names if n in self.columns and kind_of(n) is field.kind), None)

    def suppliers(self, fields: Sequence[Field], names: Names) -> dict[str, str | None]:
        """Each field's supplier. Divided again, any name of three words yields a middle name.

        A stand-in name may show a sex and a birth order in a file that has no column for them.
        """
        spare = {Kind.SEX: "sex", Kind.BIRTH_ORDER: "birth_order"}
        spare |= {Kind.MIDDLE: "middle"} if names is Names.WHOLE else {}
        return {field.name: self.supplier(field) or spare.get(field.kind) for field in fields}

    def losses(self, fields: Sequence[Field]) -> list[str]:
        """A message for each column that looks needed but is unused, or is used but unreadable."""
        cleaner = Cleaner(self.glimpse, self.roles, self.conventions(fields), Names.SPLIT)
        used = {self.id_column, *self._stated, *(n for ns in self.columns.values() for n in ns)}
        spare = [n for n in range(len(self.source.columns)) if n not in used]
        wanted = {name: self.columns[name] for name in filter(None, map(self.supplier, fields))}
        return [
            *losses.unused_columns(self.source, cleaner, spare, self.columns.keys()),
            *losses.unreadable_columns(self.source, cleaner, wanted),
        ]

    def beside(self, fields: Sequence[Field]) -> dict[str, list[int]]:
        """The columns, by role, of the person numbers and of these fields' further values."""
        names = {field.name for field in fields}
        return {role: own for role, own in self.roles.items() if is_beside_fields(role, names)}

    def mapping(self, fields: Sequence[Field]) -> str:
        """For printing: the columns that each field comes from, and remarks on the reading."""
        sources = {field.name: self.columns.get(self.supplier(field) or "", []) for field in fields}
        sources |= self.beside(fields)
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
        lines += self._order.remarks(self.source.columns)
        lines += [*self.conventions(fields).remarks, *self.source.remarks()]
        return "\n".join(f"  {line}" for line in lines)

    def _headers(self, positions: list[int]) -> str:
        listed = ", ".join(self.source.columns[n] for n in positions[:_LISTED_COLUMNS])
        more = len(positions) - _LISTED_COLUMNS
        return f"{listed} and {more} more" if more > 0 else listed

    def cleaned(self, fields: Sequence[Field], names: Names) -> pl.DataFrame:
        """Each row's current values in input order, null where a value or a column is missing."""
        return pl.concat(map(self.cleaning(fields, names), self.source.chunks()), rechunk=True)

    def records(
        self,
        fields: Sequence[Field],
        names: Names,
        each: Callable[..., Iterator[Any]] = map,
        *,
        standing: bool = False,
    ) -> PeopleStream:
        """The cleaned records of each of its `people`.

        `each` maps a function over the chunks, and may use threads.
        """
        chunks = self.numbered.chunks() if self.numbered else self.source.chunks()
        return PeopleStream(each(self.cleaning(fields, names, standing=standing).people, chunks))

    def sample(self, fields: Sequence[Field], names: Names, rows: int) -> pl.DataFrame:
        """The usual records of at most `rows` people, chosen and ordered by their cells."""
        return self.sample_people(fields, names, rows).usual if fields else pl.DataFrame()

    def sample_people(
        self, fields: Sequence[Field], names: Names, rows: int, *, standing: bool = False
    ) -> People:
        """The same with their variants."""
        drawn = self.numbered.drawn(rows) if self.numbered else self._drawn.head(rows)
        people = self.cleaning(fields, names, standing=standing).people(drawn)
        # Ordered by cleaned values, a small file gives one sample however it is written.
        order = people.usual.hash_rows().arg_sort()
        place = order.arg_sort().to_numpy().astype(people.of.dtype)
        return People(people.usual[order], people.variants, place[people.of])

    @remembered
    def _drawn(self) -> pl.DataFrame:
        if self.numbered:
            return self.numbered.drawn(MOST_SAMPLED)
        used = self._used
        digest = pl.struct(pl.col(used or ["0"]).fill_null("")).hash()
        # Most rows' digests are far too high, unless the file has very many copies.
        for share in (min(2 * MOST_SAMPLED / self.rows, 1), 1):
            chosen, low = pl.DataFrame(), pl.col("digest") <= int(share * 2**64) - 1
            for candidates in self.source.mapped(partial(_lowest, used, digest, low)):
                chosen = pl.concat([chosen, candidates], how="diagonal")
                chosen = chosen.bottom_k(MOST_SAMPLED, by="digest")
            if share == 1 or len(chosen) == MOST_SAMPLED:
                break
        # Appending nothing copies the text, which would otherwise keep whole blocks alive.
        return chosen.sort("digest").with_columns(pl.col(used) + "")

    def cleaning(
        self, fields: Sequence[Field], names: Names, *, standing: bool = False
    ) -> Cleaning:
        """For these fields, unless a column would be lost.

        Swapped names are put back, but not in a `standing` project, whose changes could not be.
        """
        if (wanted := (pivot_year(fields), *map(self.supplier, fields))) not in self._readable:
            if found := self.losses(fields):
                raise BloomlinkError("\n".join(found))
            self._readable.add(wanted)
        kinds = {field.name: field.kind for field in fields}
        suppliers = self.suppliers(fields, names)
        cleaning = Cleaning(self.roles, self.conventions(fields), names, suppliers, kinds)
        supplied = {own: name for name, own in suppliers.items()}
        if standing or not {"given", "family"} <= supplied.keys():
            return cleaning
        both = {supplied[part]: part for part in ("given", "family")}
        if (key := (*both, names)) not in self._swapped:
            self._swapped[key] = SwappedNames.of(
                replace(cleaning, suppliers=both)(self._drawn), *both
            )
        return replace(cleaning, swapped=self._swapped[key])


def _lowest(
    columns: tuple[str, ...], digest: pl.Expr, low: pl.Expr, chunk: pl.DataFrame
) -> pl.DataFrame:
    return chunk.select(*columns, digest=digest).filter(low).bottom_k(MOST_SAMPLED, by="digest")
