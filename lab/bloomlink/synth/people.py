"""People's true values. A field is made only when asked for, from random numbers of its own."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.synth.addresses import ADDRESS, addresses, phones
from bloomlink.synth.frequencies import Frequencies, digits
from bloomlink.synth.households import Demography, Role
from bloomlink.synth.name_tables import NameTables
from bloomlink.synth.recipe import DATE_FORMATS, Country
from bloomlink_common.arrays import Flags, Indexes

_DOMAINS = Frequencies.ranked(["example.com", "example.org", "example.net", "mail.example"])
_GENERATION = 28 * 365


def _either(condition: Flags, chosen: pl.Series, other: pl.Series | None) -> pl.Series:
    return pl.select(pl.when(pl.Series(condition)).then(chosen).otherwise(other)).to_series()


def _joined(*words: pl.Series) -> pl.Series:
    return pl.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()


@dataclass(frozen=True)
class People:
    demography: Demography
    tables: NameTables
    seed: int

    def column(self, field: str) -> pl.Series:
        values: pl.Series = self._addresses[field] if field in ADDRESS else getattr(self, field)
        return values.alias(field)

    @cached_property
    def given(self) -> pl.Series:
        names = self._given_names("given", self.demography.male, self.demography.born)
        return _either(
            self.demography.role == Role.JUNIOR, names.gather(self.demography.first), names
        )

    @cached_property
    def middle(self) -> pl.Series:
        names = self._given_names("middle", self.demography.male, self.demography.born)
        names = _either(self._chance("has middle", 0.8 if self._us else 0.35), names, None)
        return _either(
            self.demography.role == Role.JUNIOR, names.gather(self.demography.first), names
        )

    @cached_property
    def family(self) -> pl.Series:
        names = self._family_names("family")
        shared = names.gather(self.demography.first)
        if self._us:
            own = self._chance("own family", 0.11) & (self.demography.role != Role.JUNIOR)
            return _either(own, names, shared)
        return self._two_surnames("family", self._mothers_family, shared)

    @property
    def name(self) -> pl.Series:
        return _joined(self.given, self.middle, self.family)

    @property
    def mother(self) -> pl.Series:
        female = np.zeros_like(self.demography.male)
        born = self.demography.born[self.demography.first] - _GENERATION
        given = self._given_names("mother", female, born)
        if self._us:
            names = _joined(given, self._family_names("maiden"))
            # The children share the name drawn for the household's last member.
            last = (
                np.searchsorted(self.demography.household, self.demography.household, "right") - 1
            )
            return _either(self.demography.role >= Role.CHILD, names.gather(last), names)
        second = self._given_names("mother's middle", female, born)
        second = _either(self._chance("mother has middle", 0.35), second, None)
        family = self._two_surnames("mother", self._family_names("maiden"), self._mothers_family)
        return _joined(given, second, family).gather(self.demography.first)

    @property
    def birth_date(self) -> pl.Series:
        start = self.demography.born.min()
        days = pl.Series(np.arange(start, self.demography.born.max() + 1, dtype=np.int32)).cast(
            pl.Date
        )
        return days.dt.to_string(DATE_FORMATS[self.tables.country]).gather(
            self.demography.born - start
        )

    @property
    def sex(self) -> pl.Series:
        return pl.Series(["F", "M"]).gather(self.demography.male.astype(np.uint32))

    @property
    def phone(self) -> pl.Series:
        numbers = phones(self.tables.country, self._count, self._random("phone"))
        return _either(
            self._chance("own phone", 0.6), numbers, numbers.gather(self.demography.first)
        )

    @property
    def email(self) -> pl.Series:
        random = self._random("email")
        front = _either(random.random(self._count) < 0.5, self.given + ".", self.given.str.head(1))
        local = (front + self.family.str.extract(r"(\S+)$")).str.to_lowercase()
        own = local + digits(self._count, 2, random) + "@" + _DOMAINS.names(self._count, random)
        return _either(random.random(self._count) < 0.9, own, own.gather(self.demography.first))

    @property
    def identifier(self) -> pl.Series:
        """Distinct numbers. The US ones begin with 9, as no social security number does."""
        length = 8 if self._us else 11
        numbers = pl.Series(self._random("identifier").choice(10**length, self._count, False))
        text = numbers.cast(pl.String).str.zfill(length)
        if self._us:
            return text.str.replace(r"(..)(..)(....)", "9$1-$2-$3")
        return text.str.replace(r"(...)(...)(...)(..)", "$1.$2.$3-$4")

    @cached_property
    def _addresses(self) -> pl.DataFrame:
        homes = addresses(
            self.tables, int(self.demography.household[-1]) + 1, self._random("address")
        )
        return homes[self.demography.household]

    @cached_property
    def _mothers_family(self) -> pl.Series:
        return self._family_names("mother's family").gather(self.demography.first)

    @property
    def _us(self) -> bool:
        return self.tables.country == Country.US

    @property
    def _count(self) -> int:
        return len(self.demography.role)

    def _random(self, purpose: str) -> Generator:
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def _chance(self, purpose: str, share: float) -> Flags:
        return self._random(purpose).random(self._count) < share

    def _family_names(self, purpose: str) -> pl.Series:
        return self.tables.family.names(self._count, self._random(purpose))

    def _two_surnames(self, purpose: str, mothers: pl.Series, fathers: pl.Series) -> pl.Series:
        joined = _either(self._chance(f"{purpose} particle", 0.3), mothers + " DE", mothers)
        return _joined(joined, fathers)

    def _given_names(self, purpose: str, male: Flags, born: Indexes) -> pl.Series:
        return given_names(self.tables, male, born, self._random(purpose))


def given_names(tables: NameTables, male: Flags, born: Indexes, random: Generator) -> pl.Series:
    """Names by their frequency for each sex, in the decade nearest to each day of birth."""
    year = 1970 + born // 365
    places, names = [], []
    for sex, bearers in (("F", np.flatnonzero(~male)), ("M", np.flatnonzero(male))):
        counts = tables.given.filter(sex=sex).sort("decade", maintain_order=True)
        decades = counts["decade"].unique(maintain_order=True).to_numpy()
        era = np.searchsorted(decades[1:], year[bearers], "right")
        for number, table in enumerate(counts.partition_by("decade")):
            places.append(bearers[era == number])
            names.append(Frequencies(table.select("name", "count")).names(len(places[-1]), random))
    order = np.empty(len(male), np.uint32)
    order[np.concatenate(places)] = np.arange(len(male))
    return pl.concat(names, rechunk=True).gather(order)
