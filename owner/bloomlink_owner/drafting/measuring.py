"""From a party's table to its profile."""

import math

import numpy as np
import polars as pl

from bloomlink_common.agreement import CLOSE, DIFFERENT
from bloomlink_common.arrays import Integers, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study import LOCKED_BITS, Field, Names
from bloomlink_common.vocabulary import FORMS, HOME, MOST_OF_A_DATE, TYPICAL_SURPRISE, Form, Kind, settles
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.drafting.chance import chance_equal, chance_levels, codes, neighbours, repeats
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.reading import Table
from bloomlink_owner.schemes import field_filters

_SAMPLE_ROWS = 30_000
_WITNESS_CHANCE = 1 / 40
"""A field on which strangers agree less often than this shows that two rows are related."""
_NAMES = (Kind.GIVEN, Kind.FAMILY)
_MOST_SIMILAR = np.array([100, 3_000, 100_000])
"""Close, near and far values are at most so many times as common as equal ones."""
_MEASURING_KEY = bytes(32)
"""The filters made under it are compared here and dropped, so it need not be secret."""


def describe(table: Table) -> Profile:
    split = Names.WHOLE if table.whole_name else Names.SPLIT
    sample = table.sample(table.fields, split, _SAMPLE_ROWS).unique(maintain_order=True)
    fields = [field for field in table.fields if sample[field.name].count()]
    if not fields:
        raise BloomlinkError(
            f"{table.name} has no identifying values that Bloomlink recognises. "
            "Name its columns with --map COLUMN=FIELD."
        )
    whole = {field: codes(sample[field.name]) for field in fields}
    telling = [
        field
        for field, code in whole.items()
        if chance_equal(code, [], 2 ** -TYPICAL_SURPRISE[field.kind]) < _WITNESS_CHANCE
    ]
    filters = {
        field: field_filters(LOCKED_BITS, _MEASURING_KEY, field, sample[field.name])
        for field in fields
    }
    names = _names_in_either_order(sample, fields)
    return Profile(
        rows=int(float(f"{table.rows:.1e}")),
        people=_people(whole, filters),
        whole_name=table.whole_name,
        households=_households(sample, whole, table.rows),
        fields=tuple(
            _measure(
                field,
                sample[field.name],
                filters[field],
                [filters[other] for other in telling if _apart(field, other)]
                + (names if field.kind not in _NAMES else []),
            )
            for field in fields
        ),
    )


def _names_in_either_order(sample: pl.DataFrame, fields: list[Field]) -> list[Words]:
    """A witness, if there are both names, that sees through swapping them."""
    names = [field.name for field in fields if field.kind in _NAMES]
    if len(names) != len(_NAMES):
        return []
    words = sample.select(pl.concat_str(names, separator=" ", ignore_nulls=True)).to_series()
    return [field_filters(LOCKED_BITS, _MEASURING_KEY, Field(name="names", kind=Kind.PARENT), words)]


def _apart(field: Field, other: Field) -> bool:
    return field != other and not (field.kind in HOME and other.kind in HOME)


def _measure(field: Field, values: pl.Series, filters: Words, others: list[Words]) -> FieldProfile:
    typical = TYPICAL_SURPRISE[field.kind]
    forms = (Form.WHOLE, *FORMS.get(field.kind, ()))
    formed = values.to_frame().select(in_form(pl.first(), form).alias(form) for form in forms)
    chance = {
        form: chance_equal(
            codes(formed[form]), others, 2 ** -(typical if form is Form.WHOLE else typical / 2)
        )
        for form in forms
    }
    equal = max(rate for form, rate in chance.items() if settles(field.kind, form))
    # Too few pairs are drawn to see how seldom long values are merely similar.
    unequal = np.minimum(chance_levels(filters, others)[CLOSE:DIFFERENT], equal * _MOST_SIMILAR)
    unequal[0] += sum(chance.get(form, 0) for form in MOST_OF_A_DATE) / 2
    return FieldProfile(
        name=field.name,
        kind=field.kind,
        gaps=round(20 * values.null_count() / len(values)) / 20,
        surprise=tuple(map(_surprise, (equal, *unequal))),
        forms={form: _surprise(rate) for form, rate in chance.items()},
    )


def _surprise(chance: float) -> float:
    return round(-2 * math.log2(chance)) / 2 + 0.0


def _people(whole: dict[Field, Integers], filters: dict[Field, Words]) -> float:
    """Rows that share a birth date and nearly a given name with an earlier one are no new person."""
    by_kind = {field.kind: field for field in whole}
    if not {Kind.GIVEN, Kind.BIRTH_DATE} <= by_kind.keys():
        return 1
    date, given = whole[by_kind[Kind.BIRTH_DATE]], filters[by_kind[Kind.GIVEN]]
    both = (date > 0) & given.any(axis=1)
    return math.ceil(10 - 10 * repeats(date[both], given[both]).sum() / max(both.sum(), 1)) / 10


def _households(sample: pl.DataFrame, whole: dict[Field, Integers], rows: int) -> float | None:
    """The share of rows that have a home or a parent in common with a relative of another age."""
    code = {field.kind: code for field, code in whole.items()}
    homes = [kind for kind in (Kind.STREET, Kind.PARENT, Kind.POSTCODE) if kind in code]
    if not homes or not {Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE} <= code.keys():
        return None
    home, family = code[homes[0]], code[Kind.FAMILY]
    both = np.where((home > 0) & (family > 0), home * len(home) + family + 1, 0)
    left, right, _ = neighbours(np.unique(np.append(both, 0), return_inverse=True)[1][:-1])
    date = next(field.name for field in whole if field.kind is Kind.BIRTH_DATE)
    parts = sample.select(in_form(pl.col(date), f).alias(f) for f in (Form.YEAR, Form.MONTH_DAY))
    others = np.ones(len(left), np.bool_)
    for personal in (code[Kind.GIVEN], *map(codes, parts)):
        others &= (personal[left] != personal[right]) & (personal[left] * personal[right] > 0)
    sampled = min(1, _SAMPLE_ROWS / rows)
    return round(min(1, 2 * int(others.sum()) / len(sample) / sampled), 2)
