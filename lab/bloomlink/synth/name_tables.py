"""The names and places of a country: from a folder of frequency tables, or else from Faker."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from anyascii import anyascii
from faker.providers.address import en_US as us_places
from faker.providers.address import pt_BR as br_places
from faker.providers.person import en_US as us_people
from faker.providers.person import pt_BR as br_people

from bloomlink.evaluation.truth import read_columns
from bloomlink.synth.frequencies import Frequencies, digits
from bloomlink.synth.recipe import Country
from bloomlink_common.errors import BloomlinkError

# Faker's Brazilian names have no weights, so these go to the top of the ranking.
_COMMONEST_BR = {
    "F": "Maria Ana Francisca Antonia Adriana Juliana Marcia Fernanda Patricia Aline",
    "M": "Jose Joao Antonio Francisco Carlos Paulo Pedro Lucas Luiz Marcos",
    "family": "Silva Santos Oliveira Souza Rodrigues Ferreira Alves Pereira Lima Gomes Sousa",
}
_TABLES = {
    Country.US: {
        "given": ("us_given_by_decade.csv", ("name", "sex", "decade", "count")),
        "family": ("us_surnames.csv", ("name", "count")),
        "places": ("us_zip.csv", ("zip", "city", "state", "count")),
    },
    Country.BR: {
        "given": ("br_given.csv", ("name", "sex", "count")),
        "family": ("br_surnames.csv", ("name", "count")),
        "places": ("br_municipalities.csv", ("code", "name", "uf", "count")),
    },
}
_PLACE_COLUMNS = {
    Country.US: {"zip": "postcode", "state": "region"},
    Country.BR: {"code": "municipality", "name": "city", "uf": "region"},
}


@dataclass(frozen=True)
class NameTables:
    country: Country
    given: pl.DataFrame
    """The columns name, sex, decade and count."""
    family: Frequencies
    places: Frequencies
    """The columns city and region, and postcode or municipality."""


def load_name_tables(country: Country, folder: Path | None = None) -> NameTables:
    """Faker stands in for each table that the folder lacks."""
    found = {} if folder is None else _read_tables(country, folder)
    given = found["given"] if "given" in found else _faker_given(country)
    family = found["family"] if "family" in found else _faker_family(country).table
    places = found["places"] if "places" in found else _invented_places(country)
    if "decade" not in given.columns:
        given = given.with_columns(decade=2000.0)
    places = places.rename(_PLACE_COLUMNS[country], strict=False)

    def cased(table: pl.DataFrame, column: str) -> pl.DataFrame:
        text = pl.col(column).str
        return table.with_columns(
            text.to_titlecase() if country == Country.US else text.to_uppercase()
        )

    return NameTables(
        country,
        cased(given, "name"),
        Frequencies(cased(family, "name")),
        Frequencies(cased(places, "city")),
    )


def _read_tables(country: Country, folder: Path) -> dict[str, pl.DataFrame]:
    found = {
        use: _read_table(folder / name, columns)
        for use, (name, columns) in _TABLES[country].items()
        if (folder / name).exists()
    }
    if not found:
        wanted = ", ".join(name for name, _ in _TABLES[country].values())
        raise BloomlinkError(f"{folder} holds none of {wanted}. Name a folder that holds one.")
    return found


def _read_table(path: Path, columns: tuple[str, ...]) -> pl.DataFrame:
    numbers = pl.col(name for name in ("count", "decade") if name in columns)
    table = read_columns(path, columns).with_columns(numbers.cast(pl.Float64, strict=False))
    sound = pl.all_horizontal(numbers.is_between(0, 1e15).fill_null(False)).all()
    used = table.filter(pl.col("count") > 0)
    if used.is_empty() or not table.select(sound).item():
        raise BloomlinkError(f"{path} has no counts, or one that is not a number of 0 or more.")
    if "sex" in columns and set(used["sex"]) != {"F", "M"}:
        raise BloomlinkError(f"{path} must have names for the sexes F and M, and no others.")
    return used


def _weighted(names: object) -> Frequencies:
    assert isinstance(names, dict)
    return Frequencies(pl.DataFrame({"name": list(names), "count": list(names.values())}))


def _ranked_br(commonest: str, names: object, flatness: float) -> Frequencies:
    assert isinstance(names, tuple)
    rest = np.random.default_rng(0).permutation([anyascii(n) for n in names if " " not in n])
    return Frequencies.ranked([*_COMMONEST_BR[commonest].split(), *rest.tolist()], flatness)


def _faker_given(country: Country) -> pl.DataFrame:
    us, br = us_people.Provider, br_people.Provider
    if country == Country.US:
        by_sex = {"F": _weighted(us.first_names_female), "M": _weighted(us.first_names_male)}
    else:
        by_sex = {
            "F": _ranked_br("F", br.first_names_female, 0),
            "M": _ranked_br("M", br.first_names_male, 1),
        }
    share = 0.3 if country == Country.US else 0.4
    return pl.concat(
        names.with_tail(6_000, share).table.with_columns(sex=pl.lit(sex))
        for sex, names in by_sex.items()
    )


def _faker_family(country: Country) -> Frequencies:
    if country == Country.US:
        return _weighted(us_people.Provider.last_names).with_tail(100_000, 0.55)
    return _ranked_br("family", br_people.Provider.last_names, 0)


def _invented_places(country: Country) -> pl.DataFrame:
    random = np.random.default_rng(0)
    family = _faker_family(country).table["name"]

    def any_of(values: Iterable[str], count: int) -> pl.Series:
        column = pl.Series(values)
        return column.gather(random.integers(len(column), size=count))

    if country == Country.US:
        us = us_places.Provider
        table = Frequencies.ranked(digits(35_000, 5, random), 1_000).table
        return table.rename({"name": "postcode"}).with_columns(
            city=any_of(family.head(1_000), len(table)) + any_of(us.city_suffixes, len(table)),
            region=any_of(us.states_abbr, len(table)),
        )
    br = br_places.Provider
    codes = random.integers(1_100_000, 5_400_000, 5_570).astype(str).tolist()
    table = Frequencies.ranked(codes, 1).table
    return table.rename({"name": "municipality"}).with_columns(
        city=any_of(family, len(table)) + " " + any_of(br.city_suffixes, len(table)),
        region=any_of([code for code, _ in br.estados], len(table)),
    )
