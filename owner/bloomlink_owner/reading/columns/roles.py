"""Which column plays which role: by the user's word, by its header, or by its values."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading.columns import contents
from bloomlink_owner.reading.columns.contents import has_whole_dates
from bloomlink_owner.reading.columns.context import BARE_DATE_PARTS, SPARSE, Context
from bloomlink_owner.reading.columns.former import FORMER, NAME_ROLES
from bloomlink_owner.reading.columns.headers import (
    former_group,
    header_key,
    is_about_birth,
    is_misleading,
    meaning,
)
from bloomlink_owner.reading.columns.synonyms import PARENTS, SYNONYMS
from bloomlink_owner.reading.sources.source import Source

Roles = dict[str, list[int]]
"""The positions of the columns in each role. Several are read as one, joined by spaces."""

_NUMBERED = re.compile(r"(phone|email|identifier|text)([2-9]|[1-9]\d)?")
_ROLES = (SYNONYMS.keys() - BARE_DATE_PARTS.keys() - {"number"}) | {
    parent + part for parent in PARENTS for part in ("", "_given", "_middle", "_family")
}
_MOST_OF_A_KIND, _MOST_FORMER = 3, 9
_DATE_PARTS_APART = 2
_MOST_EXAMINED = 100
"""Of the columns whose headers mean nothing, how many are judged by their values."""


def assign_roles(
    source: Source, sample: pl.DataFrame, mapping: Mapping[str, str], id_column: int | None
) -> Roles:
    stated = {source.position(header): _role(role) for header, role in mapping.items()}
    rest = [n for n in range(len(source.columns)) if n not in stated and n != id_column]
    found = _from_headers(source, sample, rest)
    roles: Roles = {}
    for position, role in _beside_current(stated, found, source.columns).items():
        if role != "ignore":
            roles.setdefault(_free(role, roles), []).append(position)
    for role, positions in roles.items():
        if len(positions) > 1 and re.search("birth_|death_|sex|^is_", role):
            raise BloomlinkError(f"--map gives the meaning {role} to several columns. Choose one.")
    _add_from_values(found, set(roles), source, sample, unknown_columns(source, rest))
    Context(found, set(roles), source.columns, sample).settle()
    for role, positions in found.items():
        if role in ("phone", "email"):
            for position in positions[: _MOST_OF_A_KIND if role not in roles else 0]:
                roles[_free(role, roles)] = [position]
        elif role in _ROLES and not FORMER.fullmatch(role):
            roles.setdefault(role, sorted(positions) if role == "unit" else positions[:1])
    return roles | _numbered_former(found, roles, source.columns)


def _numbered_former(found: Roles, stated: Roles, headers: tuple[str, ...]) -> Roles:
    """The found parts of each former name or address, under a number of their own."""
    groups: dict[tuple[bool, int, str], Roles] = {}
    for role, positions in found.items():
        for position in positions if (former := FORMER.fullmatch(role)) else ():
            key = bool(former and former[1] in NAME_ROLES), *former_group(headers[position])
            groups.setdefault(key, {}).setdefault(role, [position])
    roles: Roles = {}
    for named in (True, False):
        numbers = chain([""], map(str, range(2, _MOST_FORMER)))
        for group in (groups[key] for key in sorted(groups) if key[0] == named):
            free = (n for n in numbers if stated.keys().isdisjoint(role + n for role in group))
            if (number := next(free, None)) is not None:
                roles |= {role + number: positions for role, positions in group.items()}
    return roles


def _beside_current(
    stated: dict[int, str], found: Roles, headers: tuple[str, ...]
) -> dict[int, str]:
    """`--map maiden_name=family` adds to a column of current family names, if there is one."""
    meant = {position: meaning(headers[position]) for position in stated}
    former = {n for n, own in meant.items() if own and FORMER.fullmatch(own.role)}
    current = found.keys() | {role for position, role in stated.items() if position not in former}
    if "name" in current:
        current |= {"given", "family"}
    return {
        n: f"former_{role}"
        if n in former and role in current and FORMER.fullmatch(f"former_{role}")
        else role
        for n, role in stated.items()
    }


def unknown_columns(source: Source, positions: Iterable[int]) -> list[int]:
    """The first of these columns whose headers have no meaning, which their values may show."""
    headers = {position: source.columns[position] for position in positions}
    unknown = [n for n, header in headers.items() if not (meaning(header) or is_misleading(header))]
    return unknown[:_MOST_EXAMINED]


def kind_of(name: str) -> Kind | None:
    """The kind of the field that bears one of the usual names."""
    if name in PARENTS:
        return Kind.PARENT
    stem = numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name
    return Kind(stem) if stem in list(Kind) else None


def _role(word: str) -> str:
    """The role that a user means, who may also name it as a header would."""
    role = word.strip().lower()
    if role in _ROLES or role in ("ignore", "person") or _is_numbered(role):
        return role
    if role == Kind.PARENT:
        return "mother"
    if (found := meaning(word)) and BARE_DATE_PARTS.get(found.role, found.role) in _ROLES:
        return BARE_DATE_PARTS.get(found.role, found.role)
    raise BloomlinkError(
        f"--map does not know the meaning {word}. Write COLUMN=MEANING, with one of: name, given, "
        "middle, family, mother, father, birth_date, birth_year, birth_month, birth_day, sex, "
        "street, house_number, unit, postcode, place, region, birth_place, phone, email, "
        "identifier, person, former_family, former_name, former_street, suffix, birth_order, "
        "mother_birth_date, death_date, text, ignore."
    )


def _is_numbered(role: str) -> bool:
    return bool(_NUMBERED.fullmatch(role) or FORMER.fullmatch(role))


def _free(role: str, taken: Collection[str]) -> str:
    """A second phone is `phone2`."""
    if role not in taken or role[-1].isdigit() or not _is_numbered(role):
        return role
    return next(f"{role}{n}" for n in range(2, len(taken) + 3) if f"{role}{n}" not in taken)


def _from_headers(source: Source, sample: pl.DataFrame, positions: list[int]) -> Roles:
    """Each role's columns, the likeliest first, in an order that the file's does not change.

    A column that its values put in the role comes after the others, and an empty one last.
    """
    candidates: dict[str, list[tuple[float, bool, tuple[int, ...], str, int]]] = {}
    for position in positions:
        header = source.columns[position]
        if found := meaning(header):
            values = contents.values_of(sample[:, position])
            if role := contents.confirmed_role(found.role, values):
                usable = contents.usable_share(role, values, sample.height)
                rank = usable, role != found.role, found.rank, header_key(header), position
                candidates.setdefault(role, []).append(rank)
    roles: Roles = {}
    for role, ranks in candidates.items():
        least = SPARSE * max(usable for usable, *_ in ranks)
        roles[role] = [rank[-1] for rank in sorted(ranks, key=lambda r: (r[0] < least, *r[1:]))]
    return roles


def _add_from_values(
    found: Roles, stated: set[str], source: Source, sample: pl.DataFrame, positions: list[int]
) -> None:
    def values(position: int) -> pl.Series:
        return contents.values_of(sample[:, position])

    known = stated | found.keys()
    foreign = not known & {"name", "given", "family"}
    rest = []
    for position in positions:
        header = source.columns[position]
        role = contents.role_from_values(header, sample[:, position], foreign=foreign)
        if role == "given" and role in found and role not in known:
            role = "middle"
        if role is None:
            rest.append(position)
        elif role == "birth_date" and "birth_year" in known:
            continue
        elif role not in found or values(found[role][0]).is_empty():
            found[role] = [position]
        elif role == "birth_date" and role not in known:
            # A whole date beats a year.
            found[role] = [max(found[role][0], position, key=lambda n: has_whole_dates(values(n)))]
    # No list holds all towns, but a town stands between the street and the region or postcode.
    beside = {found[role][0] for role in ("street", "region", "postcode") if role in found}
    year = next(iter(found.get("birth_year") or found.get("birth_date", [])), None)
    for position in rest:
        header = source.columns[position]
        mute = contents.is_mute(header)
        if (
            mute
            and {position - 1, position + 1} <= beside
            and contents.holds_words(values(position))
        ):
            found.setdefault("place", [position])
        near_year = mute and year is not None and abs(position - year) <= _DATE_PARTS_APART
        dated = near_year or is_about_birth(header)
        if dated and (part := contents.date_part_role(values(position))):
            found.setdefault(part, [position])
