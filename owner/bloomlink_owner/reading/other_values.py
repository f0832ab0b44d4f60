"""What a row says besides its current values: former names, earlier addresses, further numbers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import polars as pl

from bloomlink_owner.cleaning import codes, names
from bloomlink_owner.reading.cleaner import Cleaner, Conventions
from bloomlink_owner.reading.columns.former import ADDRESS_ROLES, FORMER, NAME_ROLES, former_roles
from bloomlink_owner.reading.columns.roles import Roles, kind_of
from bloomlink_owner.reading.field_columns import field_columns

_CONTACTS = {"phone": codes.phone, "email": codes.email}
_FIRST_SURNAME = {"family_prefix", "family"}

Values = dict[str, pl.Series]


def has_other_values(roles: Roles, conventions: Conventions) -> bool:
    """Whether `other_values` can yield anything for a file."""
    return bool(
        conventions.several
        or conventions.mononyms
        or conventions.two_surnames
        or former_roles(roles, NAME_ROLES + ADDRESS_ROLES)
        or "second_family" in roles
        or any(len(_columns(roles, contact)) > 1 for contact in _CONTACTS)
    )


def is_beside_fields(role: str, fields: Collection[str]) -> bool:
    """Whether a role is read although it is none of these fields."""
    further = kind_of(role) in _CONTACTS and kind_of(role) in fields and role not in fields
    return further or role == "person" or bool(FORMER.fullmatch(role))


def other_values(cleaner: Cleaner, fields: Sequence[str]) -> list[pl.DataFrame]:
    """Further sets of values of some of these fields, the most useful first.

    Each frame has a row for each of the chunk's, with null where that has no such value, or has it
    as its current one, and the empty string where it has a gap in place of the current one.
    Frames without any value are left out.
    """
    current: Values = {}

    def news(sets: Iterator[Values]) -> list[Values]:
        found = []
        for values in sets:
            new: Values = {}
            for name in (name for name in fields if name in values):
                if name not in current:
                    current[name] = cleaner.field(name)
                own = values[name].set(values[name].eq_missing(current[name]), None)
                new |= {name: own} if own.count() else {}
            found += [new] if new else []
        return found

    former, homes = news(_former_names(cleaner)), news(_earlier_addresses(cleaner))
    # People often change name and home at once, so an old record has the old of both.
    both = news(iter([_together(former[0], homes[0])] if former and homes else []))
    sets = news(_mononyms(cleaner)) + both + former + homes + news(_contacts(cleaner))
    return [pl.DataFrame(values) for values in sets]


def _together(one: Values, other: Values) -> Values:
    filled = [pl.select(pl.coalesce(each.values())).to_series() for each in (one, other)]
    partial = filled[0].is_null() | filled[1].is_null()
    return {name: values.set(partial, None) for name, values in (one | other).items()}


def _read_as(cleaner: Cleaner, roles: Roles, fields: Sequence[str]) -> Values:
    """Some fields, as they would be if these columns were the current ones."""
    other = replace(cleaner, roles=roles)
    return {name: other.field(name).set(cleaner.test_patients, None) for name in fields}


def _former_names(cleaner: Cleaner) -> Iterator[Values]:
    for roles in former_roles(cleaner.roles, NAME_ROLES):
        yield _read_as(cleaner, roles, NAME_ROLES[1:] if "name" in roles else list(roles))
    # Another party may hold only one of two surnames.
    if {"family", "second_family"} <= cleaner.roles.keys():
        first = {role: cleaner.roles[role] for role in cleaner.roles.keys() & _FIRST_SURNAME}
        yield _read_as(cleaner, first, ["family"])
    elif cleaner.conventions.two_surnames:
        for half in names.two_surnames(cleaner.cells("family")):
            single = replace(cleaner, chunk=half.to_frame("0"), roles={"family": [0]})
            yield {"family": single.field("family").set(cleaner.field("family").is_null(), None)}


def _earlier_addresses(cleaner: Cleaner) -> Iterator[Values]:
    for roles in former_roles(cleaner.roles, ADDRESS_ROLES):
        held = cleaner.conventions.in_address if "street" in roles else ()
        yield _read_as(cleaner, roles, list(field_columns(roles, held, cleaner.chunk)))


def _mononyms(cleaner: Cleaner) -> Iterator[Values]:
    """A lone name in the columns where another party may have it.

    A mononym becomes both names, so that every anchor holds. What may be the rest of a name with a
    gap must not count twice, and only moves from the family name to the given name.
    """
    mononyms = cleaner.conventions.mononyms
    if not (mononyms or "given" in cleaner.conventions.several):
        return
    given, family, lone = cleaner.field("given"), cleaner.field("family"), cleaner.has_one_name
    if "person" in cleaner.chunk.columns:  # the spellings of a numbered table
        person, both = cleaner.chunk["person"], given.is_not_null() & family.is_not_null()
        lone = lone & ~person.is_in(person.filter(both).implode())
    name = (given.fill_null(family) if mononyms else family).set(~lone, None)
    yield {"given": name, "family": name if mononyms else name.str.head(0)}


def _columns(roles: Roles, contact: str) -> list[str]:
    return sorted(role for role in roles if kind_of(role) == contact)


def _contacts(cleaner: Cleaner) -> Iterator[Values]:
    """Each further phone and email in the place of the first, and that in the place it leaves."""
    sets: list[Values] = []
    for contact, clean in _CONTACTS.items():
        found: list[Values] = []
        for role in _columns(cleaner.roles, contact):
            if role != contact and contact in cleaner.roles:
                further = cleaner.field(role)
                first = cleaner.field(contact).set(further.is_null(), None)
                found.append({contact: further, role: first})
            if role in cleaner.conventions.several:
                for cells in codes.later_entries(cleaner.cells(role), contact):
                    found.append({contact: cleaner.without_placeholders(role, clean(cells))})
        sets += [{} for _ in found[len(sets) :]]
        for values, more in zip(sets, found, strict=False):
            values |= more
    yield from sets
