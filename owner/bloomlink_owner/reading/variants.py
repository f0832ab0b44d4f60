"""The records that stand for each person: a usual one, and a few variants with other values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Indexes, Integers, Words, highest_in_runs
from bloomlink_common.runtime.kernels import kernel
from bloomlink_common.study.vocabulary import HOME, ISSUED, Kind

_TIMES_AS_OFTEN = 3
"""A value is a slip if the person's rows have a nearly equal one so much more often."""
_LONG_VALUE = 8
"""From this length, two edits still leave a value nearly equal."""
_CHANGING = (Kind.FAMILY, *HOME, *ISSUED)
"""What changes in the course of a life."""
_SELDOM = 8
"""A value is not worth a variant if the person's rows have another so many times as often."""
_MENDED_VALUES = 3
"""The slips of so many of a person's family names, homes and numbers are found."""


@dataclass(frozen=True)
class People:
    """The cleaned fields of some people."""

    usual: pl.DataFrame
    """A record for each person."""
    variants: pl.DataFrame
    of: Indexes
    """Each variant's person."""


class PeopleStream:
    """The usual records of one chunk after another. The variants wait until those are through."""

    def __init__(self, chunks: Iterable[People]) -> None:
        self._chunks = chunks
        self._variants: list[pl.DataFrame] = []
        self._of: list[Indexes] = []

    def usual(self) -> Iterator[pl.DataFrame]:
        start = 0
        for people in self._chunks:
            # Appending nothing copies the text, which would otherwise keep whole blocks alive.
            self._variants.append(people.variants.cast(pl.String).select(pl.all() + ""))
            self._of.append(people.of + start)
            start += len(people.usual)
            yield people.usual

    def variants(self) -> tuple[pl.DataFrame, Indexes]:
        """With the person of each."""
        return pl.concat(self._variants), np.concatenate(self._of)

    def whole(self) -> People:
        return People(pl.concat(self.usual(), rechunk=True), *self.variants())


def people_of_rows(current: pl.DataFrame, others: Sequence[pl.DataFrame]) -> People:
    """Each row is a person. `others` are sets of further values for some of the rows."""
    variants, of = _laid_over(current, others)
    rank = pl.int_range(pl.len()).over("of")
    first = pl.struct(pl.all()).is_first_distinct()
    kept = variants.with_columns(of=of).filter(first).filter(rank < limits.MAX_VARIANTS - 1)
    return People(current, kept.drop("of"), kept["of"].to_numpy())


def people_of_spellings(
    current: pl.DataFrame,
    others: Sequence[pl.DataFrame],
    person: Indexes,
    rows: Integers,
    kinds: Mapping[str, Kind],
) -> People:
    """From each spelling's values, its `person`, ascending, and how many `rows` have it.

    The choice follows from the values and their counts, whatever order the rows were in.
    """
    person = np.unique(person, return_inverse=True)[1].astype(np.int32)
    current = pl.DataFrame(
        [_mended(column, person, rows, kinds[column.name]) for column in current]
    )
    variants, of = _laid_over(current, others)
    source: Integers = np.append(np.arange(len(current)), of).astype(np.int64)
    values = pl.concat([current, variants])
    by = pl.arg_sort_by("_person", *values.columns)
    order = values.with_columns(_person=person[source]).select(by).to_series().to_numpy()
    values, person, rows = values[order], person[source[order]], rows[source[order]]
    codes = values.select(pl.all().hash()).to_numpy(order="c")
    support = np.stack([_support(column, person, rows) for column in values], axis=1)
    support[_not_worth_sending(codes, support, person, [*map(kinds.get, values.columns)])] = 0
    rank = np.full(len(values), -1)
    _cover(codes, support, order < len(current), _starts(person), rank)
    return People(values.filter(rank == 0), values.filter(rank > 0), person[rank > 0])


def _not_worth_sending(
    codes: Words, support: Integers, person: Indexes, kinds: list[Kind | None]
) -> Flags:
    """The values that few of a person's rows have, but for one family name, which may be new."""
    starts = _starts(person)[:-1]
    seldom: Flags = support * _SELDOM < np.maximum.reduceat(support, starts)[person]
    if Kind.GIVEN in kinds and Kind.FAMILY in kinds:
        given, family = codes[:, kinds.index(Kind.GIVEN)], kinds.index(Kind.FAMILY)
        merit = support[:, family] * (seldom[:, family] & (codes[:, family] != given))
        best = highest_in_runs(merit, starts)
        seldom[best[merit[best] > 0], family] = False
    return seldom


def _laid_over(
    current: pl.DataFrame, others: Sequence[pl.DataFrame]
) -> tuple[pl.DataFrame, Indexes]:
    """A record for each set of further values, with the current ones for the rest; and its row."""
    frames, rows = [current.clear()], [np.empty(0, np.int32)]
    for other in others:
        at = other.select(pl.any_horizontal(pl.all().is_not_null()).arg_true()).to_series()
        own = current[at]
        laid = (column.fill_null(own[column.name]).replace("", None) for column in other[at])
        frames.append(own.with_columns(laid))
        rows.append(at.cast(pl.Int32).to_numpy())
    return pl.concat(frames), np.concatenate(rows)


def _mended(values: pl.Series, person: Indexes, rows: Integers, kind: Kind) -> pl.Series:
    """With a person's commoner value in place of each slip, and of each gap outside the address.

    Slips grow with the number of rows, so sending them would show how often someone came.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cpdist

    support, starts = _support(values, person, rows), _starts(person)[:-1]
    source, codes = np.arange(len(values)), values.hash().to_numpy()
    for turn in range(_MENDED_VALUES if kind in _CHANGING else 1):
        most = np.maximum.reduceat(support, starts)[person]
        # Of values that are equally common, the last in the alphabet comes first.
        tied, alphabetical = np.flatnonzero((support == most) & (most > 0)), np.zeros_like(support)
        alphabetical[tied] = values.gather(tied).rank("dense").to_numpy()
        usual = highest_in_runs(alphabetical, starts)[person]
        rare = np.flatnonzero((support > 0) & (support * _TIMES_AS_OFTEN <= most))
        own, common = values.gather(rare), values.gather(usual[rare])
        edits = cpdist(own.to_list(), common.to_list(), scorer=OSA.distance, score_cutoff=2).ravel()
        slips = (support == 0) & (turn == 0) & (kind not in HOME)
        slips[rare] = edits <= 1 + (common.str.len_bytes().to_numpy() >= _LONG_VALUE)
        slips[rare] |= (support[rare] * _SELDOM < most[rare]) & (kind not in _CHANGING)
        source[slips] = usual[slips]
        support *= ~slips & (codes != codes[usual])
    return values.gather(source)


def _support(values: pl.Series, person: Indexes, rows: Integers) -> Integers:
    """For each value, how many of its person's rows have it. A gap has 0."""
    frame = pl.DataFrame({"value": values.hash() ^ pl.Series(person).hash(1), "rows": rows})
    support = frame.select(pl.col("rows").sum().over("value")).to_series()
    counts: Integers = support.to_numpy() * values.is_not_null().to_numpy()
    return counts


def _starts(person: Indexes) -> Integers:
    """Where each person's run starts, and where the last one stops."""
    return np.flatnonzero(np.diff(person, prepend=-1, append=-1))


_MOST = limits.MAX_VARIANTS


@kernel
def _cover(
    codes: Words, support: Integers, current: Flags, starts: Integers, rank: Integers
) -> None:
    """Rank each person's records, each time the one whose values not yet sent have most rows.

    The first is a current one. A record that adds no value gets no rank. Uses `support` up.
    """
    for person in range(len(starts) - 1):
        for place in range(_MOST):
            best, most = -1, 0 if place else -1
            for record in range(starts[person], starts[person + 1]):
                gain = support[record].sum()
                if gain > most and (place > 0 or current[record]):
                    best, most = record, gain
            if best < 0:
                break
            rank[best] = place
            for record in range(starts[person], starts[person + 1]):
                for field in range(codes.shape[1]):
                    support[record, field] *= codes[record, field] != codes[best, field]
