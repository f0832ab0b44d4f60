"""From the survey of a file to its conventions: its dates, its codes and its placeholders."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import DATES
from bloomlink_owner.cleaning import dates, places, sex
from bloomlink_owner.cleaning.date_style import DateColumn, date_style, year_style
from bloomlink_owner.cleaning.dates import DateStyle
from bloomlink_owner.cleaning.stand_ins import BABY_WORDS
from bloomlink_owner.reading.cleaner import Cleaner, Conventions, role_cells
from bloomlink_owner.reading.columns.headers import header_key
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions import placeholders
from bloomlink_owner.reading.conventions.name_customs import has_mononyms, has_two_surnames
from bloomlink_owner.reading.conventions.survey import (
    Survey,
    add_counts,
    count_rows,
    name_cells,
    survey,
)
from bloomlink_owner.reading.options import ReadOptions
from bloomlink_owner.reading.repeats import short_hashes
from bloomlink_owner.reading.sources.source import Source

_TELLING = ("given", "family", "mother", "birth_date", "identifier", "phone", "email", "street")
"""Fields that tell people apart, the best first."""
_UNNAMED_IN_GLIMPSE = 2

Rows = Callable[[pl.DataFrame], pl.Series]


@dataclass
class Inference:
    """Surveys a file when first asked, and works out its conventions."""

    source: Source
    glimpse: pl.DataFrame
    roles: Roles
    fields: tuple[str, ...]
    known: Conventions
    """Those that took no survey to find."""
    options: ReadOptions
    earlier_sex_pair: str | None = None
    _by_pivot: dict[int, Conventions] = field(default_factory=dict)

    @remembered
    def survey(self) -> Survey:
        return survey(self.source, self.roles)

    @property
    def precedents(self) -> dict[str, str]:
        pair = self._sex_pair if "sex" in self.roles else ""
        return {"sex": pair} if pair not in ("", sex.STANDARD_PAIR) else {}

    def conventions(self, pivot_year: int) -> Conventions:
        if pivot_year not in self._by_pivot:
            self._by_pivot[pivot_year] = self._conventions(pivot_year)
        return self._by_pivot[pivot_year]

    def _conventions(self, pivot_year: int) -> Conventions:
        style, days = self._date_style(pivot_year), {}
        for role in (kind.value for kind in DATES if kind in self.roles):
            own = style if role == "birth_date" else self._other_date_style(role, style)
            cells = self._counts(role)["cell"].drop_nulls().unique()
            days[role] = cells, dates.birth_date(cells, own)
        if "sex" in self.roles:
            codes = sex.sex_codes(self._sex_rows, self._sex_pair)
        else:
            codes = sex.flag_codes("m" if "is_male" in self.roles else "f")
        short_zips = "postcode" in self.roles and places.has_short_zips(
            role_cells(self.glimpse, self.roles, "postcode"), header_key(self._header("postcode"))
        )
        known = replace(
            self.known,
            date_style=style,
            sex_codes=codes,
            gap_marks=self.survey.gap_marks,
            days=days,
            several=self.survey.several,
            short_zips=short_zips,
        )
        found = self._placeholders(known)
        remarks = [*style.remarks, *self._sex_remarks()] + [
            f"Values of {name} taken as missing, because too many people share them: {len(values)}."
            for name, values in found.items()
        ]
        sample = Cleaner(self.glimpse, self.roles, known, Names.SPLIT)
        return replace(
            known,
            placeholders=found,
            two_surnames=has_two_surnames(sample),
            mononyms={"given", "family"} <= set(self.fields) and has_mononyms(sample),
            remarks=tuple(remarks),
        )

    @remembered
    def _sex_rows(self) -> Counter[str]:
        return sex.code_counts(self._counts("sex"))

    @remembered
    def _sex_pair(self) -> str:
        """The codes for male and female, which are empty if the column is ambiguous."""
        if self.options.sex_codes:
            return self.options.sex_codes.lower().replace(" ", "")
        shown = sex.code_pair(self._sex_rows, header_key(self._header("sex")))
        earlier = self.earlier_sex_pair
        if earlier and (not shown or sorted(shown) == sorted(earlier)):
            return earlier
        return sex.STANDARD_PAIR if shown is None else shown

    def _sex_remarks(self) -> list[str]:
        if "sex" not in self.roles or self._sex_pair == sex.STANDARD_PAIR:
            return []
        if not self._sex_pair:
            unsure = self._sex_rows["1"] + self._sex_rows["v"]
            remark = (
                "Sex is not used: its codes may mean either. Pass --sex-codes MALE,FEMALE, "
                "or --map COLUMN=is_male if 1 means male."
            )
            return [remark] if unsure else []
        male, female = self._sex_pair.upper().split(",")
        return [f"Sex was read with {male} as male and {female} as female; --sex-codes sets that."]

    def _header(self, role: str) -> str:
        return self.source.columns[self.roles[role][0]]

    def _counts(self, role: str, counted: str | None = None) -> pl.DataFrame:
        rows = self.survey.counts[counted or role]
        return rows.select("count", cell=role_cells(rows, self.roles, role))

    def _date_column(self, role: str) -> DateColumn:
        return DateColumn(
            self._counts(role),
            self._header(role),
            self.source.name,
            self.options.date_order,
            self.options.date_epoch,
            self.options.time_zone,
            self.source.epoch,
        )

    def _other_date_style(self, role: str, of_births: DateStyle) -> DateStyle:
        """A column too sparse to show its own style is written as the birth dates are."""
        try:
            return date_style(self._date_column(role), of_births.pivot_year)
        except BloomlinkError:
            shown = "birth_date" in self.roles and of_births.separated != "ymd"
            return of_births if shown else replace(of_births, separated=None)

    def _date_style(self, pivot_year: int) -> DateStyle:
        if "birth_date" in self.roles:
            return date_style(self._date_column("birth_date"), pivot_year)
        if "birth_year" in self.roles:
            return year_style(self._counts("birth_year", "birth_date"), pivot_year)
        return DateStyle()

    def _placeholders(self, known: Conventions) -> Mapping[str, pl.Series]:
        """Counts point to suspects; only if there are any is the file read again, to check them."""
        cleaner = partial(Cleaner, roles=self.roles, conventions=known, names=Names.SPLIT)

        def counted(name: str, rows: Rows, telling: list[str]) -> pl.DataFrame:
            total = None
            for counts in self.source.mapped(partial(_people, cleaner, rows, name, telling)):
                total = add_counts(total, counts)
            assert total is not None
            return total

        def shared(name: str, rows: Rows, least: int = placeholders.MANY_PEOPLE) -> pl.Series:
            telling = [other for other in _TELLING if other in self.fields and other != name]
            return placeholders.shared_by_many(counted(name, rows, telling), least)

        values = {
            name: shared(name, partial(_has_hash, self.roles, name, hashes))
            for name, hashes in self.survey.repeated.items()
            if len(hashes)
        }
        for name in (kind.value for kind in DATES if kind in self.fields):
            counts = self.survey.counts[name]
            days = counts.select("count", cell=cleaner(counts).with_placeholders(name))
            days = days.group_by("cell").sum()
            if len(suspects := placeholders.outstanding_dates(days)):
                dated = partial(_has_date, cleaner, name, suspects)
                values[name] = shared(name, dated, placeholders.crowd_size(days))
        if "birth_date" in self.fields and len(hashes := self.survey.repeated_names):
            named = partial(_has_name, self.roles, hashes)
            values["name"] = placeholders.stand_in_names(counted("name", named, ["birth_date"]))
        if {"given", "family", "street"} <= set(self.fields):
            unnamed = partial(_is_unnamed, self.roles)
            if unnamed(self.glimpse).sum() >= _UNNAMED_IN_GLIMPSE:
                # The address of many unnamed babies is the hospital's.
                values["street"] = shared("street", unnamed)
        return {name: found for name, found in values.items() if len(found)}


def _people(
    cleaner_of: Callable[[pl.DataFrame], Cleaner],
    rows: Rows,
    name: str,
    telling: list[str],
    chunk: pl.DataFrame,
) -> pl.DataFrame:
    """The count of each suspect value with each of the first two `telling` fields."""
    cleaner = cleaner_of(chunk.filter(rows(chunk)))
    first, last = (cleaner.field(other) for other in [*telling, None, None][:2])
    if not telling:  # with nothing to go by, each distinct row is a person
        first = cleaner.chunk.hash_rows().cast(pl.String)
    if name == "person":
        values = cleaner.person()
    else:
        values = cleaner.full_name if name == "name" else cleaner.field(name)
    return count_rows(pl.DataFrame({"cell": values, "first": first, "last": last}))


def _has_hash(roles: Roles, role: str, hashes: pl.Series, chunk: pl.DataFrame) -> pl.Series:
    return short_hashes(role_cells(chunk, roles, role)).is_in(hashes.implode())


def _has_name(roles: Roles, hashes: pl.Series, chunk: pl.DataFrame) -> pl.Series:
    return short_hashes(name_cells(chunk, roles)[0]).is_in(hashes.implode())


def _is_unnamed(roles: Roles, chunk: pl.DataFrame) -> pl.Series:
    return role_cells(chunk, roles, "name" if "name" in roles else "given").str.contains(BABY_WORDS)


def _has_date(
    cleaner_of: Callable[[pl.DataFrame], Cleaner], name: str, days: pl.Series, chunk: pl.DataFrame
) -> pl.Series:
    return cleaner_of(chunk).with_placeholders(name).is_in(days.implode())
