"""Putting corruptions together, and applying them to a share of a table's rows.

    typo = one_of(on("family", inserted), on("family", deleted), swap("given", "family"))
    dirty = sometimes(0.1, typo)(clean, random)

A change to a column that the table lacks does nothing.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.synth.corruptions import Corruption
from bloomlink_common.arrays import Flags

Change = Callable[[pl.DataFrame, Generator], pl.DataFrame]


def on(column: str, *corruptions: Corruption) -> Change:
    """Corrupt a column, each row in one of these ways."""
    if len(corruptions) > 1:
        return one_of(*(on(column, corruption) for corruption in corruptions))

    def change(table: pl.DataFrame, random: Generator) -> pl.DataFrame:
        if column not in table.columns:
            return table
        return table.with_columns(corruptions[0](table[column], random).alias(column))

    return change


def swap(first: str, second: str) -> Change:
    def change(table: pl.DataFrame, _random: Generator) -> pl.DataFrame:
        if not {first, second} <= set(table.columns):
            return table
        return table.with_columns(pl.col(first).alias(second), pl.col(second).alias(first))

    return change


def in_turn(*changes: Change) -> Change:
    def change(table: pl.DataFrame, random: Generator) -> pl.DataFrame:
        for step in changes:
            table = step(table, random)
        return table

    return change


def one_of(*changes: Change) -> Change:
    """Each row gets one of the changes, each as likely as the others."""

    def change(table: pl.DataFrame, random: Generator) -> pl.DataFrame:
        picks = random.integers(len(changes), size=len(table))
        for number, step in enumerate(changes):
            table = _change_rows(table, picks == number, step, random)
        return table

    return change


def sometimes(share: float, step: Change) -> Change:
    """Each row gets the change with this probability."""
    return lambda table, random: _change_rows(
        table, random.random(len(table)) < share, step, random
    )


def where(condition: pl.Expr, step: Change) -> Change:
    return lambda table, random: _change_rows(
        table, table.select(condition.fill_null(False)).to_series().to_numpy(), step, random
    )


def _change_rows(
    table: pl.DataFrame, chosen: Flags, step: Change, random: Generator
) -> pl.DataFrame:
    rows = np.flatnonzero(chosen)
    if not len(rows):
        return table
    before = table[rows]
    return table.with_columns(
        table[after.name].clone().scatter(rows, after)
        for after in step(before, random)
        if not after.equals(before[after.name])
    )
