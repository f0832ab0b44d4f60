"""Coarse fields: a year for a date, an initial for a name, the last digits for a number.

A value that shows no more than a coarse field keeps is missing from the fine field. So two records
meet at the finest level that both have.
"""

from collections.abc import Sequence

import polars as pl

from bloomlink_common.study.schema import Coarse, Field
from bloomlink_common.study.vocabulary import DATES, Kind


def with_coarse_fields(cleaned: pl.DataFrame, fields: Sequence[Field]) -> pl.DataFrame:
    """The frame with each coarse field made from its fine one, and that one thinned out."""
    columns: dict[str, pl.Expr] = {}
    for field in fields:
        if coarse := field.coarse:
            value = pl.col(coarse.of)
            siblings = [f.coarse for f in fields if f.coarse and f.coarse.of == coarse.of]
            shown = shown_characters(value, field.kind, siblings)
            part = value.str.head(coarse.keep) if coarse.keep > 0 else value.str.tail(-coarse.keep)
            if field.kind in DATES:
                part = pl.when(shown >= coarse.keep).then(part)
            columns[field.name] = part
            columns[coarse.of] = pl.when(shown > max(abs(c.keep) for c in siblings)).then(value)
    return cleaned.with_columns(**columns)


def shown_characters(value: pl.Expr, kind: Kind, coarse: Sequence[Coarse]) -> pl.Expr:
    """The length of a value, less a date's unknown or default ending."""
    shown = value.str.len_bytes()
    if kind in DATES:
        endings = {"00", "0000", *(ending for each in coarse for ending in each.defaults)}
        for ending in sorted(endings, key=len):
            shown = pl.when(value.str.ends_with(ending)).then(8 - len(ending)).otherwise(shown)
    return shown
