"""From a party's table to its profile."""

import math

import numpy as np
import polars as pl

from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import (
    FORMS,
    MOST_OF_A_DATE,
    Form,
    Kind,
)
from bloomlink_owner.drafting.estimate_u import chance_levels, codes, neighbours
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.drafting.sample import Sample
from bloomlink_owner.reading import Table

_SAMPLE_ROWS = 15_000


def describe(table: Table, *, whole_names: bool = False) -> Profile:
    """`whole_names` says that some other party holds each name in one column."""
    split = Names.WHOLE if whole_names or table.whole_name else Names.SPLIT
    drawn = table.sample(table.fields, split, _SAMPLE_ROWS)
    rows = drawn.unique(maintain_order=True)
    fields = [field for field in table.fields if rows[field.name].count()]
    if not fields:
        raise BloomlinkError(
            f"{table.source.name} has no identifying values that Bloomlink recognises. "
            "Name its columns with --map COLUMN=MEANING."
        )
    sample = Sample.of(rows, fields)
    person, sampled = sample.persons(table.rows), len(drawn) / table.rows
    people = sample.only(person == np.arange(len(rows)))
    return Profile(
        rows=int(float(f"{table.rows:.1e}")),
        people=_people(rows, person, sampled, len(drawn) / len(rows)),
        whole_name=table.whole_name,
        households=_relatives(people, sampled, (Kind.STREET, Kind.PARENT, Kind.POSTCODE)),
        shared_email=_relatives(sample, sampled, (Kind.EMAIL,)),
        fields=tuple(_measure(field, people, rows[field.name]) for field in fields),
    )


def _measure(field: Field, people: Sample, values: pl.Series) -> FieldProfile:
    others = people.witnesses(field)
    forms = (Form.WHOLE, *FORMS.get(field.kind, ()))
    chance = {form: people.chance(field, others, form) for form in forms}
    # Some anchors hold a given name and some its root; a middle name's filter holds its initial.
    equal = chance[Form.INITIAL if field.kind is Kind.MIDDLE else Form.WHOLE]
    equal = (equal + chance.get(Form.ROOT, equal)) / 2
    unequal = chance_levels(people.filters[field], others, equal)
    unequal[0] += sum(chance.get(form, 0) for form in MOST_OF_A_DATE) / 2
    return FieldProfile(
        name=field.name,
        kind=field.kind,
        gaps=round(20 * values.null_count() / len(values)) / 20,
        surprise=tuple(map(_surprise, (equal, *unequal))),
        forms={form: _surprise(rate) for form, rate in chance.items()},
    )


def _surprise(chance: float) -> float:
    return max(0, round(-4 * math.log2(chance))) / 4


def _people(rows: pl.DataFrame, person: Integers, sampled: float, copies: float) -> float:
    """People for each row. Only full rows show their repeats, and a sample shows only some.

    Exact `copies` are drawn together, and many of them are more likely a fault than people.
    """
    values = rows.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    full = person[values >= values.mean()]
    repeats = len(full) / len(np.unique(full)) - 1
    return math.ceil(50 / (1 + repeats / sampled) / min(copies, 1.5)) / 50


def _relatives(people: Sample, sampled: float, homely: tuple[Kind, ...]) -> float | None:
    """The share of people with a relative who has the first of the `homely` fields in common."""
    by_kind = {field.kind: field for field in people.filters}
    homes = [by_kind[kind] for kind in homely if kind in by_kind]
    if not homes or not {Kind.GIVEN, Kind.FAMILY} <= by_kind.keys():
        return None
    home = pl.concat_str(homes[0].name, by_kind[Kind.FAMILY].name, separator="|")
    left, right, _ = neighbours(codes(people.frame.select(home).to_series()))
    personal = [people.codes(by_kind[Kind.GIVEN], Form.INITIAL)]
    if date := by_kind.get(Kind.BIRTH_DATE):
        personal += [people.codes(date, form) for form in (Form.YEAR, Form.MONTH_DAY)]
    others = np.ones(len(left), np.bool_)
    for code in personal:
        others &= (code[left] != code[right]) & (code[left] * code[right] > 0)
    return round(min(1, 2 * int(others.sum()) / len(people.frame) / sampled), 2)
