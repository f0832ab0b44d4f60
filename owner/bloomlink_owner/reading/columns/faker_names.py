"""Faker's given and family names, as it spells them.

The distribution bloomlink-owner does without Faker: its build runs this file and stores the lists.
So this file imports nothing of Bloomlink.
"""

import json
import pkgutil
from importlib import import_module
from pathlib import Path

SCOPES = ("western", "worldwide")
STORED = "faker_names.json"
_PROVIDERS = "faker.providers.person"
_WESTERN = ("en_US", "en_GB", "pt_BR", "es_ES", "de_DE", "fr_FR")


def listed_names(scope: str) -> list[list[str]]:
    """The given names and the family names of one of the `SCOPES`."""
    stored = Path(__file__).with_name(STORED)
    return json.loads(stored.read_bytes())[scope] if stored.exists() else from_faker(scope)


def from_faker(scope: str) -> list[list[str]]:
    locales = [module.name for module in pkgutil.iter_modules(import_module(_PROVIDERS).__path__)]
    people = [
        import_module(f"{_PROVIDERS}.{locale}").Provider
        for locale in (locales if scope == "worldwide" else _WESTERN)
    ]
    return [
        sorted(
            {
                name
                for person in people
                for attribute, listed in vars(person).items()
                if attribute.startswith(start) and isinstance(listed, list | tuple | dict)
                for entry in listed
                for name in (entry if isinstance(entry, tuple) else [entry])
            }
        )
        for start in ("first_", "last_")
    ]
