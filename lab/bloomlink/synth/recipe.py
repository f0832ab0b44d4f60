"""The options of a synthetic population."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError


class Country(StrEnum):
    US = "us"
    BR = "br"


class Households(StrEnum):
    """Where the members of one household go."""

    MIXED = "mixed"  # each to any parties
    APART = "apart"  # all to the same parties, so parties that share no person share no household
    SPLIT = "split"  # in turn to different parties, and nobody lives alone


HEADERS = {
    Country.US: {
        "given": "first_name",
        "middle": "middle_name",
        "family": "last_name",
        "name": "full_name",
        "mother": "mother_name",
        "birth_date": "dob",
        "sex": "sex",
        "street": "street",
        "postcode": "zip",
        "city": "city",
        "region": "state",
        "phone": "phone",
        "email": "email",
        "identifier": "ssn",
    },
    Country.BR: {
        "given": "primeiro_nome",
        "middle": "nome_meio",
        "family": "sobrenome",
        "name": "nome",
        "mother": "nome_mae",
        "birth_date": "data_nasc",
        "sex": "sexo",
        "street": "logradouro",
        "postcode": "cep",
        "city": "municipio",
        "region": "uf",
        "municipality": "cod_municipio",
        "phone": "telefone",
        "email": "email",
        "identifier": "cpf",
    },
}
DATE_FORMATS = {Country.US: "%Y-%m-%d", Country.BR: "%d/%m/%Y"}
_FIELDS = {
    Country.US: ("given", "family", "birth_date", "sex", "street", "postcode"),
    Country.BR: ("name", "mother", "birth_date", "sex", "municipality"),
}
_DUPLICATES = {Country.US: 0.05, Country.BR: 0.0}
_ROWS = 10_000


class _Coverage(NamedTuple):
    shares: tuple[float, ...]
    """The share of a population that each party holds."""
    overlap: float
    """The overlap that follows when parties draw their people independently."""


_USUAL_COVERAGE = _Coverage((0.6, 0.6), 0.6)
_OWN_COVERAGE = {
    "admissions": _Coverage((0.4, 0.55, 0.3), 0.52),
    "newborns": _Coverage((0.85, 0.95), 0.95),
}


@dataclass(frozen=True)
class Recipe:
    rows: tuple[int, ...] = (_ROWS, _ROWS)
    """Each party's rows, before a shape adds any."""
    country: Country = Country.US
    overlap: float | None = None
    """Of any two parties, the share of the smaller's people that both hold."""
    duplicates: float | None = None
    """The share of a party's rows that repeat one of its people."""
    errors: float = 1.0
    """A multiple of the usual rate of each error."""
    fields: tuple[str, ...] | None = None
    households: Households = Households.MIXED
    register: int = 0
    """Strangers fill the register up to this many people."""
    names: Path | None = None
    """A folder of frequency tables to use before Faker's."""
    seed: int = 0
    shapes: tuple[str, ...] = ()
    """Names from `bloomlink.synth.SHAPES`, in any order."""

    def __post_init__(self) -> None:
        most = limits.MAX_INVENTED_ROWS
        _require(self.country in HEADERS, "The country is us or br.")
        _require(self.households in tuple(Households), "Households are mixed, apart or split.")
        _require_parties(len(self.rows))
        _require(min(self.rows) >= 1, "Give each party at least one row.")
        _require(sum(self.rows) <= most, f"Ask for at most {most:,} rows in all.")
        _require(0 <= self.register <= most, f"Ask for a register of 0 to {most:,} people.")
        _require(0 <= self.overlap_share <= 1, "Give an overlap from 0 to 1.")
        _require(0 <= self.duplicate_share < 1, "Give a share of duplicates from 0 to below 1.")
        _require(0 <= self.errors <= 100, "Give a multiple of the usual errors from 0 to 100.")
        _require(self.seed >= 0, "Give a seed of 0 or more.")
        offered = HEADERS[self.country]
        _require(
            self.fields is None or (bool(self.fields) and set(self.fields) <= set(offered)),
            f"Choose fields for {self.country} from: {', '.join(offered)}.",
        )
        _require(
            len(_OWN_COVERAGE.keys() & set(self.shapes)) < 2,
            f"Choose only one of the shapes {' and '.join(_OWN_COVERAGE)}.",
        )
        _require(
            not self.shapes or (self.country == Country.US and "name" not in self.headers),
            "A shape needs the country us, and the fields given and family in place of name.",
        )

    @property
    def overlap_share(self) -> float:
        if self.overlap is not None:
            return self.overlap
        if self.households != Households.MIXED:
            return 0.0
        return _coverage(self.shapes).overlap if self.shapes else 1 / 3

    @property
    def duplicate_share(self) -> float:
        usual = 0.0 if self.shapes else _DUPLICATES[self.country]
        return usual if self.duplicates is None else self.duplicates

    @property
    def headers(self) -> dict[str, str]:
        """Each chosen field's column name."""
        return {name: HEADERS[self.country][name] for name in self.fields or _FIELDS[self.country]}

    @property
    def parties(self) -> list[str]:
        names = [*ascii_lowercase, *(f"a{letter}" for letter in ascii_lowercase)]
        return names[: len(self.rows)]


def party_sizes(
    rows: list[int] | None = None,
    parties: int | None = None,
    people: int | None = None,
    shapes: tuple[str, ...] = (),
) -> tuple[int, ...]:
    """Each party's rows: one size for all, one for each, or each one's share of a population."""
    shares = _coverage(shapes).shares
    if rows and len(rows) > 1 and people is None:
        _require(parties in (None, len(rows)), "Give --rows once, or once for each party.")
        return tuple(rows)
    _require_parties(count := parties or len(shares))
    if people is None:
        return tuple(rows or [_ROWS]) * count
    _require(bool(shapes) and not rows, "Give --people with a --shape, and without --rows.")
    return tuple(max(1, round(people * shares[min(n, len(shares) - 1)])) for n in range(count))


def _coverage(shapes: tuple[str, ...]) -> _Coverage:
    return next((_OWN_COVERAGE[name] for name in shapes if name in _OWN_COVERAGE), _USUAL_COVERAGE)


def _require_parties(count: int) -> None:
    _require(1 <= count <= limits.MAX_PARTIES, f"Ask for 1 to {limits.MAX_PARTIES} parties.")


def _require(condition: bool, remedy: str) -> None:
    if not condition:
        raise BloomlinkError(f"That population cannot be invented. {remedy}")
