"""The century of a two-digit year. The clock is read when a field is made, never to clean it."""

from collections.abc import Iterable
from datetime import date

from bloomlink_common.study.schema import DEFAULT_PIVOT_YEAR, Field
from bloomlink_common.study.vocabulary import DATES

_STANDING_YEARS = 5
"""A standing study will meet children not yet born, who outnumber people aged 95 to 100."""


def with_pivot_year(field: Field, *, standing: bool = False) -> Field:
    """A date field with its pivot fixed from today's date. Other fields stay as they are."""
    if field.kind not in DATES:
        return field
    year = date.today().year + (_STANDING_YEARS if standing else 0)
    return field.model_copy(update={"pivot_year": year})


def pivot_year(fields: Iterable[Field]) -> int:
    """The latest year that two digits can mean in these fields."""
    return next((field.pivot_year for field in fields if field.pivot_year), DEFAULT_PIVOT_YEAR)
