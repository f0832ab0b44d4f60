"""What a column really resolves: years only, a default day, initials, a few digits, a cut name."""

from collections.abc import Iterator, Sequence

import polars as pl

from bloomlink_common.study.schema import Coarse, Field
from bloomlink_common.study.vocabulary import DATES, Kind
from bloomlink_owner.cleaning.coarse_values import shown_characters

MOSTLY = 0.7
"""A party with this share of coarse values is taken not to have the fine field."""
_LEAST_SHARE = 0.03
"""Fewer coarse values than this are left to count as errors."""
_FEWEST_VALUES = 5
_DEFAULT_DAYS = ("0101", "0615", "0630", "0701", "0715", "1231"), ("01", "15")
"""What registers write for an unknown month and day, and for an unknown day."""
_TIMES_ANY_OTHER = 3
"""A default is this much commoner than every day that is not a usual default."""
_SPELT = (Kind.GIVEN, Kind.FAMILY, Kind.PARENT, Kind.PLACE, Kind.BIRTH_PLACE)
_LEAST_CUT, _FEWEST_CUT = 0.04, 20
"""Uncut, the longest length is a few rare names. A cut piles up this share and number there."""
_SHORT_CODES = {Kind.IDENTIFIER: -6, Kind.PHONE: -4, Kind.POSTCODE: 4}
"""A code this short may be the end, or the start, of the one that another party holds."""
_USUAL_LENGTH = 0.8
_NAMES = {(kind, keep): part for kind in DATES for keep, part in ((4, "year"), (6, "month"))}


def coarse_fields(field: Field, values: pl.Series) -> Iterator[tuple[Field, float]]:
    """The coarse fields that some of these cleaned values call for, and their share of them."""
    values = values.drop_nulls()
    for coarse, share in _resolutions(field, values) if len(values) >= _FEWEST_VALUES else ():
        keep = coarse.keep
        part = "initial" if keep == 1 else f"first_{keep}" if keep > 0 else f"last_{-keep}"
        name = f"{field.name[:30]}_{_NAMES.get((field.kind, keep), part)}"
        yield Field(name=name, kind=field.kind, coarse=coarse), share


def agreed_coarse_fields(parties: Sequence[Sequence[Field]]) -> list[Field]:
    """The coarse fields of a linkage, given each party's own fields, fine and coarse.

    A code that is equally short in every party is simply the field.
    """
    found: dict[str, list[Field]] = {}
    for field in (field for party in parties for field in party if field.coarse):
        found.setdefault(field.name, []).append(field)
    agreed = []
    for name, (first, *_) in sorted(found.items()):
        assert first.coarse
        holders = sum(any(field.name == first.base for field in party) for party in parties)
        if first.kind not in _SHORT_CODES or len(found[name]) < holders:
            defaults = {day for each in found[name] if each.coarse for day in each.coarse.defaults}
            coarse = first.coarse.model_copy(update={"defaults": tuple(sorted(defaults))})
            agreed.append(Field(name=name, kind=first.kind, coarse=coarse))
    return agreed


def _resolutions(field: Field, values: pl.Series) -> Iterator[tuple[Coarse, float]]:
    lengths = values.str.len_bytes()
    least = max(_LEAST_SHARE * len(values), _FEWEST_VALUES)
    if field.kind in DATES:
        for usual in _DEFAULT_DAYS:
            coarse = Coarse(
                of=field.name, keep=8 - len(usual[0]), defaults=_defaults(values, usual)
            )
            shown = values.to_frame().select(shown_characters(pl.first(), field.kind, [coarse]))
            is_coarse = shown.to_series() <= coarse.keep
            if is_coarse.sum() >= least:
                yield coarse, int(is_coarse.sum()) / len(lengths)
            values = values.filter(~is_coarse)
    elif field.kind in _SPELT:
        counts = dict(lengths.value_counts().rows())
        if counts.get(1, 0) >= least:
            yield Coarse(of=field.name, keep=1), counts[1] / len(values)
        longest = int(lengths.top_k(2).sort()[0])  # so that no stray cell decides
        piled = counts.get(longest, 0) >= max(_LEAST_CUT * len(values), _FEWEST_CUT)
        if piled and longest > 1 and not values.str.contains(r"^\d").any():
            yield Coarse(of=field.name, keep=longest), 1.0
    elif longest := _SHORT_CODES.get(field.kind, 0):
        length = int(lengths.quantile(_USUAL_LENGTH) or 0)
        if length <= abs(longest):
            yield Coarse(of=field.name, keep=length if longest > 0 else -length), 1.0


def _defaults(dates: pl.Series, usual: tuple[str, ...]) -> tuple[str, ...]:
    counts = dict(dates.str.tail(len(usual[0])).value_counts().rows())
    others = (n for day, n in counts.items() if day not in usual and not day.endswith("00"))
    least = max(_TIMES_ANY_OTHER * max(others, default=0), _FEWEST_VALUES)
    return tuple(day for day in usual if counts.get(day, 0) >= least)
