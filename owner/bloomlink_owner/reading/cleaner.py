"""From the columns in each role to the cleaned fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import HOME, Kind
from bloomlink_owner.cleaning import codes, dates, names, places, sex, stand_ins, streets, suffixes
from bloomlink_owner.cleaning.addresses import PARTS, divide_address
from bloomlink_owner.cleaning.distinct import by_distinct, in_steps
from bloomlink_owner.cleaning.dummy_names import is_test_patient
from bloomlink_owner.cleaning.person_numbers import person_number
from bloomlink_owner.reading.columns.roles import Roles, kind_of

DATE_PARTS = ("birth_year", "birth_month", "birth_day")
NAME_PARTS = ("given", "middle", "family")
_STREET_ROLES = ("house_number", "street_direction", "street", "street_type")
FROM_ROLES = {
    "given": ("given",),
    "middle": ("middle",),
    "family": ("family_prefix", "family", "second_family"),
    "mother": ("mother", "mother_given", "mother_middle", "mother_family"),
    "father": ("father", "father_given", "father_middle", "father_family"),
    "birth_date": DATE_PARTS,
    "sex": ("sex", "is_male", "is_female"),
    "street": _STREET_ROLES,
    "phone": ("area_code", "phone"),
}
OWN_NAME = ("name", "given", "middle", "family", "second_family")
_CLEANERS: dict[Kind, Callable[[pl.Series], pl.Series]] = {
    Kind.PLACE: places.place,
    Kind.REGION: places.region,
    Kind.BIRTH_PLACE: places.place,
    Kind.PHONE: codes.phone,
    Kind.EMAIL: codes.email,
    Kind.IDENTIFIER: codes.identifier,
    Kind.TEXT: codes.text,
}


@dataclass(frozen=True)
class Conventions:
    """How one file writes things, as far as no single cell can tell."""

    date_style: dates.DateStyle = field(default_factory=dates.DateStyle)
    sex_codes: Mapping[str, str] = field(default_factory=dict)
    gap_marks: tuple[str, ...] = ()
    """The spellings of NA and NULL that mean a gap even among names."""
    in_address: tuple[str, ...] = ()
    """The fields that the address column holds besides the street."""
    placeholders: Mapping[str, pl.Series] = field(default_factory=dict)
    """The cleaned values that mean "unknown" in this file, by field; `name` has whole names."""
    family_words: Mapping[str, int] = field(default_factory=dict)
    """For each role of whole names, how many family names come first."""
    short_zips: bool = False
    """Whether a postcode of seven or eight digits is a ZIP+4 that lost its zeros."""
    days: Mapping[str, tuple[pl.Series, pl.Series]] = field(default_factory=dict)
    """For each role of whole dates, every distinct cell of its column, and the date in each."""
    several: tuple[str, ...] = ()
    """The roles with two phones or emails in some cell, and `given` if some cell lacks one."""
    two_surnames: bool = False
    """Whether many of its family names are double."""
    mononyms: bool = False
    """Whether its rows of one name are mostly people with one name."""
    remarks: tuple[str, ...] = ()
    """What the owner should know about all this."""


def role_cells(chunk: pl.DataFrame, roles: Roles, *wanted: str) -> pl.Series:
    """The cells of the columns in some roles, as one column."""
    columns = [str(position) for role in wanted for position in roles.get(role, ())]
    if len(columns) == 1:
        return chunk[columns[0]]
    if not columns:
        return pl.repeat(None, chunk.height, dtype=pl.String, eager=True)
    return _joined(*(in_steps(chunk[column], name=True) for column in columns))


def _joined(*parts: pl.Series) -> pl.Series:
    return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()


@dataclass
class Cleaner:
    """Cleans one chunk. Fields that come from the same cells share the work."""

    chunk: pl.DataFrame
    roles: Roles
    conventions: Conventions
    names: Names

    def field(self, name: str | None) -> pl.Series:
        """A field's values. Those of a field that the file lacks, None, are all null."""
        if name is None:
            return self.cells()
        return self.without_placeholders(name, self.with_placeholders(name))

    def person(self) -> pl.Series:
        """The party's own number for each row's person, or null. Several columns make one."""
        columns = [person_number(self.chunk[str(n)]) for n in self.roles.get("person", ())]
        if not columns:
            return self.cells()
        numbers = pl.select(pl.concat_str(columns, separator="\x1f")).to_series()
        if (shared := self.conventions.placeholders.get("person")) is None:
            return numbers
        return numbers.set(numbers.is_in(shared.implode()).fill_null(False), None)

    def without_placeholders(self, name: str, values: pl.Series) -> pl.Series:
        """With gaps for the file's placeholders, and for all that is said of a test patient."""
        shared, gaps = self.conventions.placeholders, self.test_patients
        if name in NAME_PARTS and "name" in shared:
            gaps |= self.full_name.is_in(shared["name"].implode())
        elif name in HOME and "street" in shared:  # with a street go its town and its postcode
            gaps |= self._line["street"].is_in(shared["street"].implode())
        elif name in shared:
            gaps |= values.is_in(shared[name].implode())
        return values.set(gaps.fill_null(False), None) if gaps.any() else values

    @remembered
    def test_patients(self) -> pl.Series:
        return is_test_patient(self._own_name["given"], self._own_name["family"])

    @remembered
    def full_name(self) -> pl.Series:
        return self._own_name["given"] + " " + self._own_name["family"]

    def with_placeholders(self, name: str) -> pl.Series:
        match kind := kind_of(name):
            case Kind.GIVEN | Kind.MIDDLE | Kind.FAMILY:
                return self._own_name[name]
            case Kind.PARENT:
                return self._parent(name)
            case Kind.BIRTH_DATE | Kind.MOTHER_BIRTH_DATE | Kind.DEATH_DATE:
                return self._date(name)
            case Kind.SEX:
                role = next((role for role in FROM_ROLES["sex"] if role in self.roles), name)
                stated = sex.sex(self.cells(role), self.conventions.sex_codes)
                return stated.fill_null(self.in_names(name)) if stated.has_nulls() else stated
            case Kind.BIRTH_ORDER:
                return stand_ins.birth_order(self.cells(name)).fill_null(self.in_names(name))
            case Kind.SUFFIX:
                shown = suffixes.generation(self.cells(name)).fill_null(self.in_names(name))
                return shown.fill_null(suffixes.FIRST).set(self._own_name["given"].is_null(), None)
            case Kind.STREET:
                return self._line["street"]
            case Kind.UNIT:
                units = _joined(self._line["unit"], streets.unit(self.cells("unit")))
                return units.str.replace(" ", "", literal=True).replace("", None)
            case _:
                roles = FROM_ROLES.get(name, (name,))
                cells = self.cells(*roles) if name in self.roles else self._address[name]
                if kind is Kind.POSTCODE:
                    return places.postcode(cells, short_zips=self.conventions.short_zips)
                return _CLEANERS[kind or Kind.TEXT](cells)

    def in_names(self, name: str) -> pl.Series:
        """The `suffix`, `birth_order` or `sex` that a name shows, as Jr and Baby Girl B do."""
        shown: Callable[[pl.Series], pl.Series]
        if name == "suffix":
            parts = (self.cells(role) for role in OWN_NAME if role in self.roles)
            hinted = (
                p.str.contains_any(suffixes.HINTS, ascii_case_insensitive=True) for p in parts
            )
            rows = pl.select(pl.any_horizontal(False, *hinted)).to_series().arg_true()
            written, shown = self._written(rows, OWN_NAME), suffixes.generation_in
        else:
            rows, written = self._stand_ins
            shown = stand_ins.sex_shown if name == "sex" else stand_ins.order_shown
        return self.cells().scatter(rows, shown(written)) if len(rows) else self.cells()

    @remembered
    def has_one_name(self) -> pl.Series:
        """Whether a row has a given or a family name but not both, and is no unnamed baby's."""
        rows, written = self._stand_ins
        marked = (
            written.str.contains(stand_ins.BABY_WORDS) | stand_ins.sex_shown(written).is_not_null()
        )
        lone = self._own_name["given"].is_null() != self._own_name["family"].is_null()
        return lone.scatter(rows.filter(marked), False)

    @remembered
    def _stand_ins(self) -> tuple[pl.Series, pl.Series]:
        """The rows that have something else in the place of a given name, and what."""
        rows = self._own_name["given"].is_null().arg_true()
        written = self._written(rows, OWN_NAME[:3])
        filled = written.str.len_bytes() > 0
        return rows.filter(filled), written.filter(filled)

    def _written(self, rows: pl.Series, roles: tuple[str, ...]) -> pl.Series:
        parts = [self.cells(role).gather(rows) for role in roles if role in self.roles]
        return _joined(*parts).str.strip_chars() if parts else self.cells().gather(rows)

    def cells(self, *roles: str) -> pl.Series:
        return role_cells(self.unmarked, self.roles, *roles)

    @remembered
    def unmarked(self) -> pl.DataFrame:
        """The chunk with null in place of the file's gap marks."""
        if not self.conventions.gap_marks:
            return self.chunk
        used = {str(position) for positions in self.roles.values() for position in positions}
        cells = pl.col(sorted(used.intersection(self.chunk.columns)))
        marked = cells.str.strip_chars().is_in(self.conventions.gap_marks)
        return self.chunk.with_columns(pl.when(~marked).then(cells).name.keep())

    @remembered
    def _own_name(self) -> pl.DataFrame:
        if "name" in self.roles:
            return self._divided("name", compound=self.names is Names.SPLIT)
        given, middle, family = (self.cells(*FROM_ROLES[part]) for part in NAME_PARTS)
        if self.names is Names.WHOLE:
            return names.divide_again(given, middle, family)
        parts = names.given_name(given), names.middle_name(middle), names.family_name(family)
        return pl.DataFrame(dict(zip(NAME_PARTS, parts, strict=True)))

    def _divided(self, role: str, *, compound: bool = False) -> pl.DataFrame:
        family_words = self.conventions.family_words.get(role, 0)
        return names.divide_whole(self.cells(role), family_words, compound=compound)

    def _parent(self, parent: str) -> pl.Series:
        if parent in self.roles:
            return names.as_words(self._divided(parent))
        parts = (self.cells(f"{parent}_{part}") for part in NAME_PARTS)
        return names.as_words(names.divide_again(*parts))

    def _date(self, name: str) -> pl.Series:
        if name in self.conventions.days:
            cells, days = self.conventions.days[name]
            return by_distinct(
                self.cells(name), lambda own: own.replace_strict(cells, days, default=None)
            )
        year, month, day = map(self.cells, DATE_PARTS)
        return dates.birth_date_from_parts(year, month, day, self.conventions.date_style.pivot_year)

    @remembered
    def _address(self) -> pl.DataFrame:
        cells = self.cells(*_STREET_ROLES[1:])
        if parts := [part for part in PARTS if part in self.conventions.in_address]:
            return divide_address(cells, parts)
        return cells.to_frame("line")

    @remembered
    def _line(self) -> pl.DataFrame:
        line = self._address["line"]
        if "house_number" in self.roles:
            number, line = streets.house_number(self.cells("house_number")), in_steps(line)
            repeated = line.str.starts_with(pl.lit(number + " ")).fill_null(False)
            line = _joined(number.set(repeated, None), line)
        return streets.divide_line(line)
