"""Settling the headers whose meaning depends on the other columns."""

import re
from dataclasses import dataclass

import polars as pl

from bloomlink_owner.reading.columns.contents import BIRTH_YEARS
from bloomlink_owner.reading.columns.headers import header_key

BARE_DATE_PARTS = {"year": "birth_year", "month": "birth_month", "day": "birth_day"}
_NEEDS = {
    **dict.fromkeys(("house_number", "street_direction", "street_type", "unit"), "street"),
    "area_code": "phone",
}
"""Roles that mean something else, or nothing, without another: a "unit" may be a ward."""
_FEW_ROWS = 20


@dataclass
class Context:
    found: dict[str, list[int]]
    """The columns recognised in each role, which `settle` changes."""
    stated: set[str]
    """The roles that the user gave to other columns."""
    headers: tuple[str, ...]
    sample: pl.DataFrame

    def settle(self) -> None:
        for whole, prefix in (("name", ""), ("mother", "mother_"), ("father", "father_")):
            self._settle_name(whole, prefix + "given", prefix + "family")
        self._settle_birth_day()
        self._settle_bare_date()
        if "birth_year" in self.stated:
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

    def _settle_name(self, whole: str, given: str, family: str) -> None:
        """Beside Vorname, Name is the family name; beside Sobrenome, Nome is the given name."""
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
            if len(years) > _FEW_ROWS and years[-1] - years[0] <= BIRTH_YEARS:
                return
        for part, role in BARE_DATE_PARTS.items():
            if part in self.found:
                self.found.setdefault(role, self.found[part])

    def _counts_rows(self, role: str) -> bool:
        """Whether a "number" belongs to the row, not to the house: all rise, or all are long."""
        numbers = self._cells(role).cast(pl.Int64, strict=False)
        rising = len(numbers) > 3 and numbers.is_sorted() and numbers.is_unique().all()
        return not numbers.null_count() and (rising or (numbers > 99_999).all())
