"""Corruptions: each takes a column, and puts one kind of error in every value that allows it."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from nicknames import NickNamer
from numpy.random import Generator

Corruption = Callable[[pl.Series, Generator], pl.Series]

_LETTERS = pl.Series(list("abcdefghijklmnopqrstuvwxyz"))
_PORTUGUESE = (
    ("SS", "Ç"),
    ("OUZA", "OUSA"),
    ("OUSA", "OUZA"),
    ("EIR", "ER"),
    ("RR", "R"),
    ("LL", "L"),
    ("LH", "LI"),
    ("TH", "T"),
    ("PH", "F"),
    ("CH", "X"),
    ("NN", "N"),
    ("Y", "I"),
    ("W", "V"),
    ("K", "C"),
    ("Z", "S"),
    ("S", "Z"),
    ("I", "Y"),
    ("L", "LL"),
)
_VALUE, _AT = pl.col("value"), pl.col("at")


def _any_below(counts: pl.Series, random: Generator) -> pl.Series:
    """A number from 0 to below each count, or 0."""
    return (counts.cast(pl.Int64).clip(1) * pl.Series(random.random(len(counts)))).cast(pl.Int64)


def _spliced(values: pl.Series, at: pl.Series, removed: int, put: pl.Expr) -> pl.Series:
    edited = _VALUE.str.head(_AT) + put + _VALUE.str.slice(_AT + removed)
    return pl.DataFrame({"value": values, "at": at}).select(edited).to_series()


def _cased_like(model: pl.Series, text: pl.Series) -> pl.Series:
    return text.str.to_uppercase().zip_with(model == model.str.to_uppercase(), text)


def inserted(values: pl.Series, random: Generator) -> pl.Series:
    letters = _cased_like(values, _LETTERS.gather(random.integers(26, size=len(values))))
    return _spliced(values, _any_below(values.str.len_chars(), random) + 1, 0, pl.lit(letters))


def deleted(values: pl.Series, random: Generator) -> pl.Series:
    shorter = _spliced(values, _any_below(values.str.len_chars(), random), 1, pl.lit(""))
    return shorter.replace("", None)


def substituted(values: pl.Series, random: Generator) -> pl.Series:
    """One character becomes another letter."""
    at = _any_below(values.str.len_chars(), random)
    old = values.str.slice(at, 1)
    place = old.str.to_lowercase().replace_strict(_LETTERS, range(26), default=0)
    new = _LETTERS.gather((place.to_numpy() + random.integers(1, 26, len(values))) % 26)
    return _spliced(values, at, 1, pl.lit(_cased_like(old, new)))


def transposed(values: pl.Series, random: Generator) -> pl.Series:
    at = _any_below(values.str.len_chars().cast(pl.Int64) - 1, random)
    return _spliced(values, at, 2, _VALUE.str.slice(_AT, 2).str.reverse())


def wrong_digit(values: pl.Series, random: Generator) -> pl.Series:
    """One digit becomes another."""
    parts = values.str.extract_all(r"[0-9][^0-9]*")
    which = _any_below(parts.list.len(), random)
    rest = parts.list.slice(pl.lit(which)).list.join("")
    new = (
        rest.str.head(1).cast(pl.Int64, strict=False)
        + pl.Series(random.integers(1, 10, len(values)))
    ) % 10
    at = (values.str.len_chars() - rest.str.len_chars()).cast(pl.Int64)
    return _spliced(values, at, 1, pl.lit(new.cast(pl.String))).fill_null(values)


def emptied(values: pl.Series, _random: Generator) -> pl.Series:
    return values.clear(len(values))


def initial(values: pl.Series, _random: Generator) -> pl.Series:
    return values.str.head(1)


def _inner_word(values: pl.Series, random: Generator, kept: int) -> pl.Series:
    words = values.str.split(" ")
    at = 1 + _any_below(words.list.len().cast(pl.Int64) - 2, random)
    edited = pl.concat_str(
        _VALUE.list.head(_AT).list.join(" "),
        _VALUE.list.get(_AT, null_on_oob=True).str.head(kept).replace("", None),
        _VALUE.list.slice(_AT + 1).list.join(" "),
        separator=" ",
        ignore_nulls=True,
    )
    changed = pl.DataFrame({"value": words, "at": at}).select(edited).to_series()
    return changed.zip_with((words.list.len() > 2).fill_null(False), values)


def word_dropped(values: pl.Series, random: Generator) -> pl.Series:
    """A word other than the first and the last goes."""
    return _inner_word(values, random, 0)


def word_abbreviated(values: pl.Series, random: Generator) -> pl.Series:
    """A word other than the first and the last becomes its initial."""
    return _inner_word(values, random, 1)


def respelled(values: pl.Series, random: Generator) -> pl.Series:
    """One Portuguese spelling variant of an upper-case name; the longer ones are likelier."""
    odds = np.column_stack(
        [
            values.str.contains(old, literal=True).fill_null(False).to_numpy() * len(old) ** 2
            for old, _ in _PORTUGUESE
        ]
    )
    rule = (odds / random.exponential(size=odds.shape)).argmax(axis=1)
    for number, (old, new) in enumerate(_PORTUGUESE):
        variant = values.str.replace(old, new, literal=True)
        values = variant.zip_with(pl.Series(rule == number), values)
    return values


@cache
def _nicknames() -> pl.DataFrame:
    lookup = NickNamer().nickname_lookup
    return pl.DataFrame({"name": list(lookup), "short": [sorted(own) for own in lookup.values()]})


def nicknamed(values: pl.Series, random: Generator) -> pl.Series:
    """An English nickname, for the names that have one."""
    names = values.str.to_lowercase().to_frame("name")
    short = names.join(_nicknames(), on="name", how="left", maintain_order="left")["short"]
    chosen = short.list.get(_any_below(short.list.len(), random), null_on_oob=True)
    return _cased_like(values, chosen.str.to_titlecase()).fill_null(values)


def later_date(pattern: str, days: int = 365) -> Corruption:
    """A date in this strftime pattern moves up to `days` later."""

    def corrupt(values: pl.Series, random: Generator) -> pl.Series:
        shift = pl.Series(random.integers(1, days + 1, len(values)))
        moved = values.str.to_date(pattern, strict=False).cast(pl.Int32) + shift
        return moved.cast(pl.Date).dt.to_string(pattern).fill_null(values)

    return corrupt


def shifted_date(pattern: str, *offsets: str) -> Corruption:
    """A date moves by one of these Polars offsets, such as -10y."""

    def corrupt(values: pl.Series, random: Generator) -> pl.Series:
        shift = pl.Series(offsets).gather(random.integers(len(offsets), size=len(values)))
        moved = values.str.to_date(pattern, strict=False).dt.offset_by(shift)
        return moved.dt.to_string(pattern).fill_null(values)

    return corrupt


def day_month_swapped(pattern: str) -> Corruption:
    """For the dates that are still dates afterwards."""
    swapped = pattern.replace("%d", "\0").replace("%m", "%d").replace("\0", "%m")

    def corrupt(values: pl.Series, _random: Generator) -> pl.Series:
        return values.str.to_date(swapped, strict=False).dt.to_string(pattern).fill_null(values)

    return corrupt


def redrawn(draw: Callable[[int, Generator], pl.Series]) -> Corruption:
    """The value is replaced by a new one, such as `Frequencies.names` draws."""
    return lambda values, random: draw(len(values), random)
