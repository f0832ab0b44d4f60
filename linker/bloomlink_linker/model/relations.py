"""The ways in which the people behind two records can be related, and what they then share.

A class of pairs is a relation together with how much of their address the two have in common.
"""

from collections.abc import Sequence

import numpy as np

from bloomlink_common.arrays import Floats
from bloomlink_common.study.vocabulary import HOME, Kind

SAME, TWIN, JUNIOR, KIN, STRANGER = range(5)
RELATIONS = 5

_SHARED: dict[Kind, tuple[float, float, float]] = {
    # twin, junior, other kin
    Kind.GIVEN: (0, 1, 0),
    Kind.MIDDLE: (0.3, 0.7, 0.3),
    Kind.FAMILY: (1, 1, 0.9),
    Kind.PARENT: (1, 0.5, 0.6),
    Kind.BIRTH_DATE: (1, 0, 0),
    Kind.SEX: (0.2, 1, 0),
    Kind.BIRTH_PLACE: (1, 0.5, 0.5),
    Kind.PHONE: (0.6, 0.6, 0.6),
    Kind.EMAIL: (0.1, 0.1, 0.03),
}
_DEPTH = {Kind.REGION: 0, Kind.PLACE: 1, Kind.POSTCODE: 2, Kind.STREET: 3, Kind.UNIT: 3}


def depths(kinds: Sequence[Kind]) -> list[int]:
    """For each field, how many nested parts of an address must be shared for it to be. 0: none."""
    used = sorted({_DEPTH[kind] for kind in kinds if kind in HOME})
    return [used.index(_DEPTH[kind]) + 1 if kind in HOME else 0 for kind in kinds]


def shared(kinds: Sequence[Kind]) -> Floats:
    """Shape (relations, homes, fields): the chance that a class's true values are the same one."""
    depth = depths(kinds)
    chance = np.empty((RELATIONS, max(depth) + 1, len(kinds)))
    for field, kind in enumerate(kinds):
        if kind in HOME:
            chance[:, :, field] = np.arange(chance.shape[1]) >= depth[field]
        else:
            chance[:, :, field] = np.array([1, *_SHARED.get(kind, (0, 0, 0)), 0])[:, None]
    return chance
