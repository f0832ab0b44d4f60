"""Lists of common given and family names, from Faker."""

import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import polars as pl

from bloomlink_owner.cleaning.text import fold, without_umlauts

_PROVIDERS = "faker.providers.person"
_WESTERN = ("en_US", "en_GB", "pt_BR", "es_ES", "de_DE", "fr_FR")


@dataclass(frozen=True)
class NameLists:
    """Cleaned names of one word. Many are in both lists."""

    given: pl.Series
    family: pl.Series


@cache
def name_lists(*, worldwide: bool) -> NameLists:
    """Those of six Western countries load much faster than those of the world."""
    locales = [module.name for module in pkgutil.iter_modules(import_module(_PROVIDERS).__path__)]
    people = [
        import_module(f"{_PROVIDERS}.{locale}").Provider
        for locale in (locales if worldwide else _WESTERN)
    ]

    def names(start: str) -> pl.Series:
        found = {
            name
            for person in people
            for attribute, listed in vars(person).items()
            if attribute.startswith(start) and isinstance(listed, list | tuple | dict)
            for entry in listed
            for name in (entry if isinstance(entry, tuple) else [entry])
        }
        words = fold(pl.Series(list(found), dtype=pl.String)).to_frame()
        return words.select(without_umlauts(pl.first()).unique().implode()).to_series()

    return NameLists(names("first_"), names("last_"))
