"""Which fields a table can supply, and from which of its columns."""

import polars as pl

from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading.cleaner import (
    FROM_ROLES,
    NAME_PARTS,
    OWN_NAME,
    Cleaner,
    Conventions,
    role_cells,
)
from bloomlink_owner.reading.columns.roles import Roles, kind_of

_IN_NAMES = {"suffix": 0.001, "birth_order": 0.001, "sex": 0.25}
"""A field that has no column is read from the names if they show it in this share of the rows."""
_FEW_ROWS = 20
_LONG_NAMES = 0.25
"""With this share of names of three words or more, dividing them again gives middle names."""


def field_columns(
    roles: Roles, in_address: tuple[str, ...], sample: pl.DataFrame
) -> dict[str, list[int]]:
    """The fields that the roles supply, each with its columns, in the order of the kinds."""
    columns = {name: positions for name, positions in roles.items() if kind_of(name)}
    for name, parts in FROM_ROLES.items():
        if positions := [position for part in parts for position in roles.get(part, ())]:
            columns[name] = positions
    if "name" in roles:
        columns |= dict.fromkeys(NAME_PARTS, roles["name"])
    elif "middle" not in roles and {"given", "family"} <= roles.keys():
        ends = [role_cells(sample, roles, *FROM_ROLES[part]) for part in ("given", "family")]
        given, family = (cells.str.count_matches(r"\S+").fill_null(0) for cells in ends)
        long = given + family > 2
        if len(long) > _FEW_ROWS and int(long.sum()) > _LONG_NAMES * len(long):
            columns["middle"] = columns["given"] + columns["family"]
    if "birth_date" in roles:
        columns["birth_date"] = roles["birth_date"]
    elif "birth_year" not in roles:
        columns.pop("birth_date", None)
    if named := [position for role in OWN_NAME for position in roles.get(role, ())]:
        cleaner = Cleaner(sample, roles, Conventions(), Names.SPLIT)
        for name, least in _IN_NAMES.items():
            if name not in columns and cleaner.in_names(name).count() >= least * sample.height:
                columns[name] = named
    columns = dict.fromkeys(in_address, roles.get("street", [])) | columns
    kinds: list[Kind | None] = list(Kind)
    order = sorted(columns, key=lambda name: (kinds.index(kind_of(name)), name != "mother", name))
    return {name: columns[name] for name in order}
