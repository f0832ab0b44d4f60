"""What a column holds, from its values: where its header does not say, or says wrongly."""

import re
from collections.abc import Callable

import polars as pl

from bloomlink_owner.cleaning import dates, sex
from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.places import REGIONS
from bloomlink_owner.cleaning.stand_ins import birth_order
from bloomlink_owner.cleaning.streets import STREET_TYPES
from bloomlink_owner.cleaning.text import whole_number
from bloomlink_owner.reading.columns.headers import (
    header_key,
    header_words,
    is_about_birth,
    is_about_others,
)
from bloomlink_owner.reading.columns.name_lists import name_lists

_MUTE = re.compile(
    r"(col|column|coluna|columna|colonne|spalte|field|campo|champ|feld|var|variable|attr|attribute"
    r"|item|value|data|date|datum|fecha|info|unnamed|[a-z])?\d*|(col|column|field)[a-z]"
)
_MOST = 0.7
_NEARLY_ALL = 0.9
FEW_VALUES = 5
"""Fewer values than this overrule no header."""
_UNMISTAKABLE = {
    "email": r"^[^@ ]+@[^@ ]+\.[a-z]+$",
    "identifier": r"^(\d{3}-\d\d-\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d)$",
}
_TYPES = "|".join(sorted({*STREET_TYPES, *STREET_TYPES.values()}))
_STREET = rf"^\d.* ({_TYPES})\b|^({_TYPES})\b.+\d|(str(asse|\.)|straat|weg|laan) \d"
_LIKELY = {
    "postcode": r"^(\d{5}-\d{3,4}|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$",
    "phone": r"^(\+\d{1,3}[ .-]?)?\(?\d{2,5}\)?[ .-]\d{3,5}[ .-]?\d{3,4}$|^\+\d{9,14}$",
    "street": rf"^\d+\w?,? [a-z].* [a-z]|{_STREET}",
    "region": f"^({'|'.join(sorted(set(REGIONS.values())))})$",
}
_WHOLE_DATE = r"\d+\W+\w+\W+\d+|^\d{7,}|^\d\d[a-z]{3}\d"
_READABLE: dict[str, Callable[[pl.Series], pl.Series]] = {
    "mother_birth_date": lambda values: values.str.contains(rf"{_WHOLE_DATE}|^\d{{4,6}}$"),
    "death_date": lambda values: values.str.contains(rf"{_WHOLE_DATE}|^\d{{4,6}}$"),
    "birth_order": lambda values: birth_order(values).is_not_null() | values.str.contains(r"^\d+$"),
    "suffix": lambda values: ~values.is_in([*STREET_TYPES, *STREET_TYPES.values()]),
}
"""Roles whose headers also stand over other things, as `died` does over yes and no."""
_WORDY_ROLES = ("name", "given", "family", "place")
_KNOWN_NAMES = 0.25
"""The share of a column of names that lists of common names can be expected to hold."""
_ROWS_PER_NAME = 20
"""A town, a clinic's address or a doctor comes up more often than this; patients' names do not."""
BIRTH_YEARS = 15
"""Births spread over more years than this; admissions and visits seldom do."""


def values_of(cells: pl.Series) -> pl.Series:
    """The cells that are not gaps, in lower-case ASCII."""
    return in_steps(cells, whole_number(CELL)).drop_nulls()


def share(flags: pl.Series) -> float:
    return int(flags.sum()) / max(len(flags), 1)


def is_mute(header: str) -> bool:
    """Whether a header says nothing, like `column3`."""
    return bool(_MUTE.fullmatch(header_key(header)))


def role_from_values(header: str, cells: pl.Series, *, foreign: bool) -> str | None:
    """The role of a column whose header is no synonym.

    Only unmistakable values count, unless the header is mute or, like all the file's, `foreign`.
    """
    birth = is_about_birth(header)
    if (is_about_others(header) and not birth) or (values := values_of(cells)).is_empty():
        return None
    if birth:
        return _sex(values) or birth_date_role(values)
    if role := _matching(values, _UNMISTAKABLE) or _sex(values):
        return role
    if not (foreign or is_mute(header)):
        return "street" if holds_homes(values) and "address" in header_words(header) else None
    return (
        birth_date_role(values) or _matching(values, _LIKELY) or _zip(values) or name_role(values)
    )


def confirmed_role(role: str, values: pl.Series) -> str | None:
    """The role that a header gives, unless the values plainly have another, or none."""
    if len(values) < FEW_VALUES:
        return role
    if role in _WORDY_ROLES:
        if found := _matching(values, _UNMISTAKABLE | {"street": _STREET}) or _sex(values):
            return found
        if share(values.str.contains(r"^\d+[./-]\d+[./-]\d+")) > _MOST:
            return birth_date_role(values)
    if role == "street":
        found = _matching(values, {"email": _UNMISTAKABLE["email"], "house_number": r"^\d+\w?$"})
        return found or role
    if role == "former_name" and share(values.str.contains("[ ,^]")) < 1 - _MOST:
        return role.replace("name", "given" if name_role(values) == "given" else "family")
    if role in _READABLE:
        return role if share(_READABLE[role](values)) > _MOST else None
    if role in ("birth_year", "birth_day") and has_whole_dates(values):
        return "birth_date"
    return role


def usable_share(role: str, values: pl.Series, rows: int) -> float:
    """The share of the rows in which a column has something that its role can use."""
    if role != "sex":
        return len(values) / rows
    return int(values.str.contains(r"^([123fmhvw]|85|248)").sum()) / rows


def has_whole_dates(values: pl.Series) -> bool:
    return share(values.str.contains(_WHOLE_DATE)) > _MOST


def unmistakable_role(cells: pl.Series) -> str | None:
    """The role of a column of email addresses or national numbers, whoever they belong to."""
    return _matching(values_of(cells), _UNMISTAKABLE)


def holds_words(values: pl.Series) -> bool:
    """Whether a column could hold the names of towns."""
    return share(values.str.contains("^[a-z][a-z .'-]{2,}$")) > _MOST


def holds_homes(values: pl.Series) -> bool:
    """Whether a column holds street addresses, most of which differ."""
    return share(values.str.contains(_STREET)) > _MOST and 2 * values.n_unique() > len(values)


def date_part_role(values: pl.Series) -> str | None:
    """Whether a column's numbers spread as months do, or as the days of a month do."""
    numbers = values.cast(pl.Int64, strict=False)
    if len(values) < FEW_VALUES or share(numbers.is_between(1, 31)) < _NEARLY_ALL:
        return None
    if share(numbers > 12) > 1 - _MOST:
        return "birth_day"
    return "birth_month" if share(numbers.is_between(7, 12)) > 1 - _MOST else None


def _matching(values: pl.Series, patterns: dict[str, str]) -> str | None:
    found = (role for role, text in patterns.items() if share(values.str.contains(text)) > _MOST)
    return next(found, None)


def _sex(values: pl.Series) -> str | None:
    codes = values.replace_strict(sex.UNMISTAKABLE, default=None)
    both = min(share(codes == "f"), share(codes == "m")) > 0.1
    # M and W may as well be married and widowed, so the commonest codes must be all there is.
    return "sex" if both and share(codes.is_in(["f", "m"])) > 0.85 else None


def birth_date_role(values: pl.Series) -> str | None:
    """`birth_date`, if the values are dates that spread as births do."""
    if share(values.str.contains(r"\d\d")) < _MOST:
        return None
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
    if len(codes) < _NEARLY_ALL * len(values):
        return None
    return None if share(codes.diff().drop_nulls().is_between(1, 3)) > _NEARLY_ALL else "postcode"


def is_varied_text(values: pl.Series) -> bool:
    """Whether the values are words that repeat as little as names do."""
    wordy = share(values.str.contains("^[a-z][a-z .,'^-]+$")) > _MOST
    return wordy and _ROWS_PER_NAME * values.n_unique() >= len(values)


def name_role(values: pl.Series) -> str | None:
    """`given`, `family` or `name`, if lists of common names hold many of the values."""
    if not is_varied_text(values):
        return None
    first, last = (values.str.extract(word) for word in ("^(?:.*, *)?([a-z]+)", "([a-z]+)(?:,|$)"))
    for worldwide in (False, True):
        lists = name_lists(worldwide=worldwide)
        given, family = share(first.is_in(lists.given)), share(last.is_in(lists.family))
        turned = min(share(first.is_in(lists.family)), share(last.is_in(lists.given)))
        if share(values.str.contains("[ ,]")) > _MOST and max(given, turned) >= _KNOWN_NAMES:
            return "name"
        if max(given, family) >= _KNOWN_NAMES:
            return "given" if given > family else "family"
    return None
