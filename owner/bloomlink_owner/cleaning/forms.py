"""The forms of a cleaned value: parts of it that survive some errors."""

from typing import assert_never

import polars as pl

from bloomlink_common.study.vocabulary import Form
from bloomlink_owner.cleaning.roots import roots


def in_form(column: pl.Expr, form: Form) -> pl.Expr:
    """Each cleaned value in a form, or null where that is empty."""
    if form is Form.WHOLE:
        return column
    part = _part(column, form)
    return pl.when(part != "").then(part)


def _part(column: pl.Expr, form: Form) -> pl.Expr:
    year, month, day = column.str.head(4), column.str.slice(4, 2), column.str.tail(2)
    half = column.str.len_bytes() // 2
    match form:
        case Form.WHOLE:
            return column
        case Form.INITIAL:
            return column.str.head(1)
        case Form.HEAD:
            return column.str.head(3)
        case Form.TAIL:
            return column.str.tail(3)
        case Form.FRONT:
            return column.str.head(half)
        case Form.BACK:
            return column.str.slice(half)
        case Form.ROOT:
            return column.replace(roots())
        case Form.FIRST:
            return column.str.splitn(" ", 2).struct[0]
        case Form.LAST:
            return column.str.split(" ").list.last()
        case Form.YEAR:
            return year
        case Form.YEAR_MONTH:
            return pl.when(month != "00").then(column.str.head(6))
        case Form.YEAR_DAY:
            return pl.when(day != "00").then(year + day)
        case Form.MONTH_DAY:
            return pl.when((month != "00") & (day != "00")).then(column.str.tail(4))
        case _:
            assert_never(form)
