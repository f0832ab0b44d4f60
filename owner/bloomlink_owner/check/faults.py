"""What a file will lose in encoding, counted before anything is sent."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from bloomlink_common.runtime import progress
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.schema import Names, Study
from bloomlink_common.study.vocabulary import CATEGORIES, DATES, Kind
from bloomlink_owner.cleaning import dates
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.cleaner import Cleaner, Conventions
from bloomlink_owner.reading.conventions.placeholders import MANY_PEOPLE
from bloomlink_owner.reading.conventions.survey import add_counts, count_rows
from bloomlink_owner.reading.gaps import says_nothing
from bloomlink_owner.reading.person_column import second_people
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret import Secret

LISTED = 5
"""How many rows or values a report names, of each fault."""
_MINOR = (*CATEGORIES, Kind.MIDDLE, Kind.REGION, Kind.UNIT)
_PERSONAL = (Kind.PHONE, Kind.EMAIL, Kind.IDENTIFIER)
_COUNTED_VALUES = 100_000
_TIMES_TENTH = 10
"""A name or an address is over-frequent when it has this many times the rows of the tenth."""


@dataclass
class Fault:
    """The rows that have one fault."""

    count: int = 0
    rows: list[int] = field(default_factory=list)
    """The first few, numbered from 1."""
    values: list[str] = field(default_factory=list)

    def add(self, flags: pl.Series, before: int, cells: pl.Series | None = None) -> None:
        found = flags.fill_null(False).arg_true()
        first = found.head(LISTED - len(self.rows))
        self.count += len(found)
        self.rows += (first + before + 1).to_list()
        self.values += [] if cells is None else cells.gather(first).to_list()


@dataclass
class FieldCheck:
    name: str
    kind: Kind
    supplier: str | None
    gaps: int = 0
    unreadable: Fault = field(default_factory=Fault)
    impossible: Fault = field(default_factory=Fault)
    """Dates that no calendar has or that lie years ahead, which are encoded as they are."""
    frequent: list[tuple[str, int]] = field(default_factory=list)
    """Each over-frequent value and its rows."""
    _counts: pl.DataFrame | None = None

    def add(self, table: Table, cleaner: Cleaner, before: int) -> pl.Series:
        """Count one chunk, and return its values as they would be encoded."""
        if self.supplier is None:
            self.gaps += cleaner.chunk.height
            return cleaner.field(None)
        values = cleaner.with_placeholders(self.supplier)
        cells, silent = says_nothing(cleaner, self.supplier, table.columns[self.supplier])
        self.gaps += int((values.is_null() & silent).sum())
        self.unreadable.add(values.is_null() & ~silent, before, cells)
        if self.kind in DATES:
            possible = values.to_frame().select(dates.is_possible(pl.first())).to_series()
            possible &= values.str.head(4) <= str(date.today().year + 1)
            self.impossible.add(values.is_not_null() & ~possible, before, cells)
        if self.kind not in _MINOR:
            counts = add_counts(self._counts, count_rows(values.drop_nulls().to_frame("value")))
            self._counts = counts.top_k(_COUNTED_VALUES, by="count")
        return cleaner.without_placeholders(self.supplier, values)

    def finish(self, conventions: Conventions) -> None:
        if self._counts is None or self._counts.is_empty():
            return
        counts = self._counts.sort("count", "value", descending=[True, False])
        tenth = counts["count"][9] if counts.height > 9 else 1
        frequent = pl.col("count") >= max(MANY_PEOPLE, _TIMES_TENTH * tenth)
        if (blanked := conventions.placeholders.get(self.supplier or "")) is not None:
            frequent |= pl.col("value").is_in(blanked.implode())
        self.frequent = counts.filter(frequent).rows()


@dataclass
class PersonCheck:
    """What the party's own person numbers make of its rows."""

    unnumbered: int = 0
    _spellings: list[pl.DataFrame] = field(default_factory=list)

    def add(self, table: Table, cleaner: Cleaner, before: int) -> None:
        values = {
            name: cleaner.field(name if name in table.columns else None)
            for name in ("given", "birth_date")
        }
        rows = pl.DataFrame({"person": cleaner.person(), **values}).with_row_index(
            "row", before + 1
        )
        self.unnumbered += rows["person"].null_count()
        spellings = rows.drop_nulls("person").group_by("person", *values)
        self._spellings.append(spellings.agg(pl.min("row"), count=pl.len()))

    @remembered
    def spellings(self) -> pl.DataFrame:
        alike = pl.concat(self._spellings).group_by("person", "given", "birth_date")
        return alike.agg(pl.min("row"), pl.sum("count"))

    @remembered
    def mixed(self) -> pl.DataFrame:
        """Each `person` number that plainly holds two people, its `usual_row` and other `row`."""
        others = second_people(self.spellings).sort("row")
        return others.unique("person", keep="first", maintain_order=True)


@dataclass(frozen=True)
class Check:
    rows: int
    fields: list[FieldCheck]
    too_empty: Fault
    losses: list[str]
    """Why the other commands would stop."""
    test_patients: Fault
    people: PersonCheck | None


def check(table: Table, study: Study | None) -> Check:
    """Count each field's faults. Without a study, check every field that the table has."""
    table.row_ids()
    names = study.names if study else Names.WHOLE if table.whole_name else Names.SPLIT
    wanted = study.fields if study else table.fields
    fields = [FieldCheck(each.name, each.kind, table.supplier(each)) for each in wanted]
    conventions = table.conventions(wanted)
    # Which segments a record has does not depend on the secret.
    encoder = Encoder(study, Secret(bytes(32)), threads=None) if study else None
    too_empty, test_patients, before = Fault(), Fault(), 0
    people = PersonCheck() if "person" in table.roles else None
    with progress.bar("Checking", table.rows) as advance:
        for chunk in table.source.chunks():
            cleaner = Cleaner(chunk, table.roles, conventions, names)
            cleaned = pl.DataFrame({each.name: each.add(table, cleaner, before) for each in fields})
            too_empty.add(_too_empty(cleaned, fields, encoder, chunk.height), before)
            test_patients.add(cleaner.test_patients, before)
            if people:
                people.add(table, cleaner, before)
            before += chunk.height
            advance(chunk.height)
    for each in fields:
        each.finish(conventions)
    fine = [each for each, field in zip(fields, wanted, strict=True) if not field.coarse]
    return Check(before, fine, too_empty, table.losses(wanted), test_patients, people)


def _too_empty(
    cleaned: pl.DataFrame, fields: list[FieldCheck], encoder: Encoder | None, rows: int
) -> pl.Series:
    """The rows with no segment, or with at most one value, of a kind that many people share."""
    worth = pl.zeros(rows, pl.Int32, eager=True)
    # A coarse field has the supplier of its fine one, and tells no more.
    major = {
        each.supplier or each.name: each for each in fields if each.kind not in _MINOR
    }.values()
    for each in major:
        worth += cleaned[each.name].is_not_null().cast(pl.Int32) * (1 + (each.kind in _PERSONAL))
    thin = worth < min(2, max(len(major), 1))
    if encoder is None:
        return thin
    return thin | pl.concat(pl.Series(words.max(axis=1) == 0) for words in encoder.batches(cleaned))
