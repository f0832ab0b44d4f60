"""How many people have a relative in the same file."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.drafting.estimate_u import codes, neighbours

UNSHOWN_HOUSEHOLDS = 0.2
"""Assumed where the fields cannot show relatives."""


def household_share(
    people: pl.DataFrame,
    kinds: Mapping[str, Kind],
    sampled: float,
    shared: tuple[Kind, ...] = (Kind.STREET, Kind.PARENT, Kind.POSTCODE),
) -> float | None:
    """The share of people with a relative who has the first of the `shared` kinds in common.

    `people` are the share `sampled` of a file. A relative has the same family name, and differs
    in the initial and in every part of the birth date.
    """
    column = {kind: pl.col(name) for name, kind in kinds.items()}
    homes = [column[kind] for kind in shared if kind in column]
    if not homes or not {Kind.GIVEN, Kind.FAMILY} <= column.keys():
        return None
    home = pl.concat_str(homes[0], column[Kind.FAMILY], separator="|")
    left, right, _ = neighbours(codes(people.select(home).to_series()))
    personal = [in_form(column[Kind.GIVEN], Form.INITIAL)]
    if (date := column.get(Kind.BIRTH_DATE)) is not None:
        personal += [in_form(date, form) for form in (Form.YEAR, Form.MONTH_DAY)]
    others = np.ones(len(left), np.bool_)
    for feature in personal:
        code = codes(people.select(feature).to_series())
        others &= (code[left] != code[right]) & (code[left] * code[right] > 0)
    return round(min(1, 2 * int(others.sum()) / len(people) / sampled), 2)
