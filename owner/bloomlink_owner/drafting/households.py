"""How many people have a relative in the same file."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from bloomlink_common.arrays import Integers
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.drafting.estimate_u import codes, neighbours

UNSHOWN_HOUSEHOLDS = 0.2
"""Assumed where the fields cannot show relatives."""
_HOMES = (Kind.STREET, Kind.PARENT, Kind.POSTCODE)
_FEWEST_RELATIVES = 30


def household_share(
    people: pl.DataFrame,
    kinds: Mapping[str, Kind],
    sampled: float,
    shared: tuple[Kind, ...] = _HOMES,
) -> float | None:
    """The share of people with a relative who has the first of the `shared` kinds in common.

    `people` are the share `sampled` of a file. A relative has the same family name, and differs
    in the initial and in every part of the birth date.
    """
    relatives = _relatives(people, kinds, shared)
    if relatives is None:
        return None
    return round(min(1, 2 * len(relatives[0]) / len(people) / sampled), 2)


def shared_by_relatives(rows: pl.DataFrame, kinds: Mapping[str, Kind], name: str) -> float | None:
    """The share of relatives who have one value in the column `name`, if enough of them show."""
    left, right = _relatives(rows, kinds, _HOMES) or np.empty((2, 0), np.int64)
    code = codes(rows[name])
    known = np.count_nonzero(code[left] * code[right])
    equal = np.count_nonzero((code[left] == code[right]) & (code[left] > 0))
    return round(float(equal / known), 2) if known >= _FEWEST_RELATIVES else None


def _relatives(
    people: pl.DataFrame, kinds: Mapping[str, Kind], shared: tuple[Kind, ...]
) -> tuple[Integers, Integers] | None:
    column = {kind: pl.col(name) for name, kind in kinds.items()}
    homes = [column[kind] for kind in shared if kind in column]
    if not homes or not {Kind.GIVEN, Kind.FAMILY} <= column.keys():
        return None
    home = pl.concat_str(homes[0], column[Kind.FAMILY], separator="|")
    left, right, _ = neighbours(codes(people.select(home).to_series()))
    personal = [in_form(column[Kind.GIVEN], Form.INITIAL)]
    if (date := column.get(Kind.BIRTH_DATE)) is not None:
        personal += [in_form(date, form) for form in (Form.YEAR, Form.MONTH_DAY)]
    for feature in personal:
        code = codes(people.select(feature).to_series())
        if len(np.unique(code)) > 2:  # a default day tells nobody apart
            others = (code[left] != code[right]) & (code[left] * code[right] > 0)
            left, right = left[others], right[others]
    return left, right
