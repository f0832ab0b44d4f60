"""The roles of a person's former names and earlier addresses, such as `former_family2`."""

import re
from collections.abc import Mapping

NAME_ROLES = ("name", "given", "middle", "family")
ADDRESS_ROLES = ("street", "house_number", "unit", "postcode", "place", "region")
FORMER = re.compile(f"former_({'|'.join(NAME_ROLES + ADDRESS_ROLES)})([2-9]|[1-9]\\d|)")
"""Columns with one number hold the parts of one name, or of one address."""


def former_roles(
    roles: Mapping[str, list[int]], parts: tuple[str, ...]
) -> list[dict[str, list[int]]]:
    """For each former name or address, its columns in the roles that a current one would have."""
    found: dict[tuple[str, bool], dict[str, list[int]]] = {}
    for role, positions in roles.items():
        if (former := FORMER.fullmatch(role)) and former[1] in parts:
            found.setdefault((former[2], former[1] == "name"), {})[former[1]] = positions
    return [found[key] for key in sorted(found)]
