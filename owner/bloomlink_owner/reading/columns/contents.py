"""What a column holds, from its values, when its header does not say."""

import re
from functools import cache
from importlib import import_module

import polars as pl

from bloomlink_owner.cleaning import dates, sex
from bloomlink_owner.cleaning.distinct import in_steps
from bloomlink_owner.cleaning.places import REGIONS
from bloomlink_owner.cleaning.streets import STREET_TYPES
from bloomlink_owner.cleaning.text import fold
from bloomlink_owner.reading.columns.headers import header_key, is_about_others

_MUTE = re.compile(
    r"(col|column|coluna|columna|colonne|spalte|field|campo|champ|feld|var|variable|attr|attribute"
    r"|item|value|data|date|datum|fecha|info|unnamed|[a-z])?\d*|(col|column|field)[a-z]"
)
_MOST = 0.7
_UNMISTAKABLE = {
    "email": r"^[^@ ]+@[^@ ]+\.[a-z]+$",
    "identifier": r"^(\d{3}-\d\d-\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d)$",
}
_TYPES = "|".join(sorted({*STREET_TYPES, *STREET_TYPES.values()}))
_LIKELY = {
    "postcode": r"^(\d{5}-\d{3,4}|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$",
    "phone": r"^(\+\d{1,3}[ .-]?)?\(?\d{2,5}\)?[ .-]\d{3,5}[ .-]?\d{3,4}$|^\+\d{9,14}$",
    "street": rf"^\d+\w?,? [a-z].* [a-z]|^\d.* ({_TYPES})\b|^({_TYPES})\b.+\d|str(asse|\.) \d",
    "region": f"^({'|'.join(sorted(set(REGIONS.values())))})$",
}
_LOCALES = ("en_US", "en_GB", "pt_BR", "es_ES", "de_DE", "fr_FR")
_KNOWN_NAMES = 0.25
"""The share of a column of names that lists of common names can be expected to hold."""
BIRTH_YEARS = 15
"""Births spread over more years than this; admissions and visits seldom do."""


def is_mute(header: str) -> bool:
    """Whether a header says nothing, like `column3`."""
    return bool(_MUTE.fullmatch(header_key(header)))


def role_from_values(header: str, cells: pl.Series, *, foreign: bool) -> str | None:
    """The role of a column whose header is no synonym.

    Only unmistakable values count, unless the header is mute or, like all the file's, `foreign`.
    """
    if is_about_others(header) or (values := in_steps(cells).drop_nulls()).is_empty():
        return None
    if role := unmistakable_role(values) or _sex(values):
        return role
    if not (foreign or is_mute(header)):
        return None
    return _birth_date(values) or _matching(values, _LIKELY) or _zip(values) or _name(values)


def unmistakable_role(cells: pl.Series) -> str | None:
    """The role of a column of email addresses or national numbers, whoever they belong to."""
    return _matching(in_steps(cells).drop_nulls(), _UNMISTAKABLE)


def holds_words(cells: pl.Series) -> bool:
    """Whether a column could hold the names of towns."""
    values = in_steps(cells).drop_nulls()
    return _share(values.str.contains("^[a-z][a-z .'-]{2,}$")) > _MOST


def _share(flags: pl.Series) -> float:
    return int(flags.sum()) / max(len(flags), 1)


def _matching(values: pl.Series, patterns: dict[str, str]) -> str | None:
    found = (role for role, text in patterns.items() if _share(values.str.contains(text)) > _MOST)
    return next(found, None)


def _sex(values: pl.Series) -> str | None:
    codes = values.replace_strict(sex.WORDS, default=None)
    both = min(_share(codes == "f"), _share(codes == "m")) > 0.1
    # M and W may as well be married and widowed, so the commonest codes must be all there is.
    return "sex" if both and _share(codes.is_in(["f", "m"])) > 0.85 else None


def _birth_date(values: pl.Series) -> str | None:
    for order in dates.ORDERS:
        read = dates.birth_date(values, dates.DateStyle(order, order)).drop_nulls().to_frame("day")
        days = read.filter(dates.is_possible(pl.col("day")))["day"].sort()
        if len(days) > _MOST * len(values):
            early, late = days[len(days) // 20], days[-1 - len(days) // 20]
            return "birth_date" if int(late[:4]) - int(early[:4]) > BIRTH_YEARS else None
    return None


def _zip(values: pl.Series) -> str | None:
    """Five digits, unless they run on like a record number."""
    codes = values.filter(values.str.contains(r"^\d{5}$")).cast(pl.Int32).sort()
    if len(codes) < 0.9 * len(values):
        return None
    serial = codes.n_unique() == len(codes) and codes[-1] - codes[0] < 3 * len(codes)
    return None if serial else "postcode"


def _name(values: pl.Series) -> str | None:
    if _share(values.str.contains("^[a-z][a-z .,'-]+$")) < _MOST:
        return None
    first = values.str.extract("^(?:.*, *)?([a-z]+)")
    given = _share(first.is_in(_common("first_names")))
    family = _share(values.str.extract("([a-z]+)(?:,|$)").is_in(_common("last_names")))
    # A town or a doctor comes up again and again; patients' names do not.
    if max(given, family) < _KNOWN_NAMES or 20 * values.n_unique() < len(values):
        return None
    if _share(values.str.contains("[ ,]")) > _MOST and given >= _KNOWN_NAMES:
        return "name"
    return "given" if given > family else "family"


@cache
def _common(part: str) -> list[str]:
    people = [import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES]
    return fold(pl.Series([name for person in people for name in getattr(person, part)])).to_list()
