"""Settling the headers whose meaning depends on the other columns."""

import re
from dataclasses import dataclass

import polars as pl

from bloomlink_owner.reading.columns.contents import (
    BIRTH_YEARS,
    date_part_role,
    share,
    values_of,
)
from bloomlink_owner.reading.columns.headers import header_key

BARE_DATE_PARTS = {"year": "birth_year", "month": "birth_month", "day": "birth_day"}
_NEEDS = {
    **dict.fromkeys(("house_number", "street_direction", "street_type", "unit"), "street"),
    "area_code": "phone",
    "family_prefix": "family",
    "former_unit": "former_street",
    "former_house_number": "former_street",
}
"""Roles that mean something else, or nothing, without another: a "unit" may be a ward."""
_FEW_ROWS = 20
_NEARLY_ALL = 0.9
SPARSE = 0.25
"""A column with less than this share of a rival's values counts as empty beside it."""


@dataclass
class Context:
    found: dict[str, list[int]]
    """The columns recognised in each role, which `settle` changes."""
    stated: set[str]
    """The roles that the user gave to other columns."""
    headers: tuple[str, ...]
    sample: pl.DataFrame

    def settle(self) -> None:
        self._settle_birth_name()
        for whole, prefix in (("name", ""), ("mother", "mother_"), ("father", "father_")):
            self._settle_name(whole, prefix + "given", prefix + "family")
        self._settle_birth_day()
        self._settle_bare_date()
        self._settle_day_and_month()
        if "birth_year" in self.stated or self._has_fuller_parts():
            self.found.pop("birth_date", None)
        if "number" in self.found and not self._counts_rows("number"):
            self.found.setdefault("house_number", self.found["number"])
        for role, needed in _NEEDS.items():
            if not self._has(needed):
                self.found.pop(role, None)

    def _has(self, role: str) -> bool:
        return role in self.found or role in self.stated

    def _cells(self, role: str) -> pl.Series:
        return self.sample[:, self.found[role][0]].str.strip_chars()

    def _values(self, role: str) -> pl.Series:
        if role not in self.found:
            return pl.Series(dtype=pl.String)
        return values_of(self._cells(role))

    def _settle_birth_name(self) -> None:
        """A name at birth is the family name where the file has hardly any other."""
        current = max(len(self._values("family")), len(self._values("name")))
        sparse = current < SPARSE * len(self._values("former_family"))
        if sparse and not self.stated & {"family", "name"}:
            self.found["family"], self.found["former_family"] = (
                self.found["former_family"][:1],
                self.found.get("family", []) + self.found["former_family"][1:],
            )

    def _has_fuller_parts(self) -> bool:
        """Whether the birth date's parts say more than its one column does."""
        if "birth_date" not in self.found or "birth_year" not in self.found:
            return False
        whole, years, days = map(self._values, ("birth_date", "birth_year", "birth_day"))
        return len(whole) < max(SPARSE * len(years), _NEARLY_ALL * len(days))

    def _settle_day_and_month(self) -> None:
        """Months do not run to 31. Beside a month, a "birth date" of four digits is a year."""
        parts = ("birth_month", "birth_day")
        if tuple(date_part_role(self._values(part)) for part in parts) == parts[::-1]:
            self.found.update(zip(parts, [self.found[part] for part in parts[::-1]], strict=True))
        if self._has("birth_month") and not self._has("birth_year"):
            dates = self._values("birth_date")
            if share(dates.str.contains(r"^\d{4}$")) > _NEARLY_ALL:
                self.found["birth_year"] = self.found.pop("birth_date")

    def _settle_name(self, whole: str, given: str, family: str) -> None:
        """Beside Vorname, Name is the family name; beside Sobrenome, Nome is the given name."""
        if whole in self.found and not self.stated & {given, family}:
            parts = max(len(self._values(given)), len(self._values(family)))
            if parts < SPARSE * len(self._values(whole)):
                self.found.pop(given, None)
                self.found.pop(family, None)
        if whole in self.stated:
            self.found.pop(given, None)
            self.found.pop(family, None)
        elif self._has(given) and self._has(family):
            self.found.pop(whole, None)
        elif whole in self.found and (self._has(given) or self._has(family)):
            other, missing = (given, family) if self._has(given) else (family, given)
            header = header_key(self.headers[self.found[whole][0]])
            says_whole = re.search("full|complet|voll|whole", header)
            if not (says_whole or self._includes(whole, other)):
                self.found[missing] = self.found.pop(whole)
        elif (given in self.found) != (family in self.found) and not self.stated & {given, family}:
            part = given if given in self.found else family
            names = self._values(part)
            # Two surnames are usual in some countries, so only a comma betrays a whole name there.
            several = names.str.contains(r"\w, ?\w" if part == family else r"\w[ ,]+\w")
            if len(names) > _FEW_ROWS and share(several) > _NEARLY_ALL:
                self.found[whole] = self.found.pop(part)

    def _includes(self, whole: str, part: str) -> bool:
        if part not in self.found:
            return False
        names, parts = self._cells(whole), self._cells(part)
        inside = names.str.contains(pl.lit(parts), literal=True) & (names != parts) & (parts != "")
        return 2 * int(inside.sum()) > len(inside)

    def _settle_birth_day(self) -> None:
        """Beside a year and a month, a "birthday" is the day of the month."""
        if self._has("birth_year") and self._has("birth_month") and "birth_date" in self.found:
            days = self._cells("birth_date").cast(pl.Float64, strict=False) < 100
            if 2 * int(days.sum()) > days.count() > 0:
                self.found.setdefault("birth_day", self.found.pop("birth_date"))

    def _settle_bare_date(self) -> None:
        """A year, a month and a day are a birth date, unless they span few years, as visits do."""
        if not all(self._has(part) or self._has(role) for part, role in BARE_DATE_PARTS.items()):
            return
        if "year" in self.found and not self._has("birth_year"):
            years = self._cells("year").cast(pl.Float64, strict=False).drop_nulls().sort()
            outer = len(years) // _FEW_ROWS
            if len(years) > _FEW_ROWS and years[-1 - outer] - years[outer] <= BIRTH_YEARS:
                return
        for part, role in BARE_DATE_PARTS.items():
            if part in self.found:
                self.found.setdefault(role, self.found[part])

    def _counts_rows(self, role: str) -> bool:
        """Whether a "number" belongs to the row, not to the house: they rise, or are long."""
        numbers = self._cells(role).cast(pl.Int64, strict=False)
        rising = len(numbers) > 3 and share(numbers.diff()[1:] > 0) > _NEARLY_ALL
        return rising or share(numbers > 99_999) > _NEARLY_ALL
