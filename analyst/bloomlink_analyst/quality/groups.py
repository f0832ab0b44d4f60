"""A party's rows by the values of a kept column, to show whether one group links worse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink_analyst.quality.measures import Measures, People
from bloomlink_analyst.tables import PartyTable
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.tables import column_names
from bloomlink_common.pages.counts import LEAST_COUNT

_MOST_GROUPS = 30
"""A column with more values, such as a cost, has its rarer ones pooled."""
_LEAST_GAP, _STANDARD_ERRORS = 0.03, 3
"""How far a group's link rate must be below the other people's to be marked."""


@dataclass(frozen=True)
class Group:
    label: str
    measures: Measures
    links_less: bool


def grouping_columns(tables: Sequence[PartyTable], by: Sequence[str]) -> list[str]:
    """The columns that --by names, each of which some party must have kept."""
    kept = [column for table in tables for column in table.kept.columns]
    names = column_names(by, kept)
    if unknown := [name for name in names if name.casefold() not in map(str.casefold, kept)]:
        raise BloomlinkError(
            f"No payload has a column {unknown[0]}. --by takes any of: "
            f"{', '.join(dict.fromkeys(kept))}."
        )
    return list({name.casefold(): name for name in names}.values())


def groups_of(table: PartyTable, column: str, people: People) -> list[Group] | None:
    """By value, with the small groups pooled last. None if the party did not keep the column."""
    values = next((c for c in table.first_lines() if c.name.casefold() == column.casefold()), None)
    if values is None:
        return None
    values = values.rename("value").str.strip_chars().fill_null("")
    counts = values.value_counts().sort("count", "value", descending=[True, False])
    labels = counts["value"].head(_MOST_GROUPS).sort()
    group = values.replace_strict(labels, pl.Series(range(len(labels))), default=len(labels))
    numbers = group.to_numpy().astype(np.int64)
    found = people.measures(table.rows, numbers, len(labels) + 1)
    small = np.array([each.people < LEAST_COUNT for each in found])
    if small[:-1].any():
        pooled = np.where(small[numbers], len(labels), numbers)
        found = people.measures(table.rows, pooled, len(labels) + 1)
    names = [*(label or "(empty)" for label in labels), "(all other values)"]
    return [
        Group(name, each, _links_less(each, found))
        for name, each in zip(names, found, strict=True)
        if each.rows
    ]


def _links_less(own: Measures, every: list[Measures]) -> bool:
    """A test of two proportions, against the people of all other groups."""
    people, linked = sum(each.people for each in every), sum(each.linked_people for each in every)
    if not LEAST_COUNT <= own.people <= people - LEAST_COUNT:
        return False
    others = people - own.people
    gap = (linked - own.linked_people) / others - own.linked_people / own.people
    variance = linked / people * (1 - linked / people) * (1 / own.people + 1 / others)
    return gap > max(_LEAST_GAP, _STANDARD_ERRORS * math.sqrt(variance))
