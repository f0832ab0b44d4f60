"""The ways in which the people behind two records can be related, and what they then share.

A class of pairs is a relation together with how much of their address the two have in common.
"""

from collections.abc import Sequence

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Levels
from bloomlink_common.study.agreement import DIFFERENT, FAR, LEVELS, UNKNOWN
from bloomlink_common.study.vocabulary import HOME, PERSONAL, Kind
from bloomlink_linker.comparison import Fields
from bloomlink_linker.model import priors

MATCH, TWIN, JUNIOR, KIN, STRANGER = range(5)
RELATIONS = 5

_DEPTH = {Kind.REGION: 0, Kind.PLACE: 1, Kind.POSTCODE: 2, Kind.STREET: 3, Kind.UNIT: 3}
_TOLD_APART = {Kind.BIRTH_ORDER: TWIN, Kind.SUFFIX: JUNIOR}
"""Strangers mostly agree on these, which exist to tell two such relatives apart."""


def personal(kinds: Sequence[Kind]) -> list[bool]:
    """The fields that tell relatives apart. A middle name is too often shared or missing."""
    return [kind in PERSONAL and kind is not Kind.MIDDLE for kind in kinds]


def constant(kinds: Sequence[Kind]) -> list[bool]:
    """The fields on which most of one person's records agree, even where a name is lacking."""
    of_birth = (Kind.PARENT, Kind.MOTHER_BIRTH_DATE, Kind.BIRTH_ORDER)
    return [own or kind in of_birth for kind, own in zip(kinds, personal(kinds), strict=True)]


def decisive(kinds: Sequence[Kind]) -> list[bool]:
    """The personal fields that a person keeps for life."""
    return [kind in (Kind.GIVEN, Kind.BIRTH_DATE, Kind.IDENTIFIER) for kind in kinds]


def unlike(kinds: Sequence[Kind], levels: Levels) -> Flags:
    """The vectors of ordinary relatives: some decisive field differs, and none agrees."""
    # Given names that are far apart may still share the end of one, and so a key.
    differs = (levels >= FAR + np.isin(kinds, (Kind.GIVEN,)))[:, decisive(kinds)]
    unknown = levels[:, decisive(kinds)] == UNKNOWN
    flags: Flags = differs.any(axis=1) & (differs | unknown).all(axis=1)
    return flags


def depths(kinds: Sequence[Kind]) -> list[int]:
    """For each field, how many nested parts of an address must be shared for it to be. 0: none."""
    used = sorted({_DEPTH[kind] for kind in kinds if kind in HOME})
    return [used.index(_DEPTH[kind]) + 1 if kind in HOME else 0 for kind in kinds]


def unshared(fields: Fields, u: Floats) -> Floats:
    """Shape (fields, levels, classes): how a class agrees where its true values are not one."""
    homes = max(depths(fields.kinds)) + 1
    table = np.tile(u[:, :, None, None], (RELATIONS, homes))
    for field, kind in enumerate(fields.kinds):
        if kind in _TOLD_APART:
            table[field, :, _TOLD_APART[kind]] = (np.arange(LEVELS) == DIFFERENT)[:, None]
    return table.reshape(*u.shape, -1)


def shared(fields: Fields) -> Floats:
    """Shape (relations, homes, fields): the chance that a class's true values are the same one."""
    kinds, depth = fields.kinds, depths(fields.kinds)
    numbers = max(fields.shared_by_relatives or 0, priors.SHARED_IDENTIFIER)
    by_kind = {**priors.SHARED, Kind.IDENTIFIER: (numbers,) * 3}
    chance = np.empty((RELATIONS, max(depth) + 1, len(kinds)))
    for field, kind in enumerate(kinds):
        if kind in HOME:
            chance[:, :, field] = np.arange(chance.shape[1]) >= depth[field]
        else:
            chance[:, :, field] = np.array([1, *by_kind.get(kind, (0, 0, 0)), 0])[:, None]
    return chance
