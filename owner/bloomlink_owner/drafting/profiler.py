"""From a party's table to its profile."""

import math

import numpy as np
import polars as pl

from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.agreement import CLOSE, DIFFERENT
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import (
    MOST_OF_A_DATE,
    Form,
    Kind,
)
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.drafting.error_rates import FEWEST_DUPLICATES, duplicate_pairs, error_rates
from bloomlink_owner.drafting.estimate_u import u_of_filters
from bloomlink_owner.drafting.households import household_share, shared_by_relatives
from bloomlink_owner.drafting.profile import RARITY_PARTS, FieldProfile, Profile
from bloomlink_owner.drafting.resolution import MOSTLY, coarse_fields
from bloomlink_owner.drafting.sample import Sample
from bloomlink_owner.reading import Table
from bloomlink_owner.schemes.frequencies import frequencies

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
    shares = dict(each for field in fields for each in coarse_fields(field, rows[field.name]))
    # A column that is coarse throughout is measured as it is too: every party's may be like that.
    partly = [field for field, share in shares.items() if share < MOSTLY]
    as_read, rows = rows, with_coarse_fields(rows, [*shares])
    rows = rows.with_columns(with_coarse_fields(as_read, partly).select(f.name for f in fields))
    fields += shares
    sample = Sample.of(rows, fields)
    person, sampled = sample.persons(table.people), len(drawn) / table.people
    people = sample.only(person == np.arange(len(rows)))
    kinds = {field.name: field.kind for field in fields if not field.coarse}
    repeats = len(rows) - len(people.frame)
    measured = {field: _measure(field, people, rows[field.name]) for field in fields}
    surprise = {field.name: own.surprise for field, own in measured.items()}
    duplicates = duplicate_pairs(sample, surprise) if repeats >= FEWEST_DUPLICATES else None
    return Profile(
        rows=int(float(f"{table.people:.1e}")),
        people=_people(rows, person, sampled, len(drawn) / len(rows)),
        few_repeats=sample.few_repeats(person, sampled),
        whole_name=table.whole_name,
        households=household_share(people.frame, kinds, sampled),
        shared_email=household_share(rows, kinds, sampled, (Kind.EMAIL,)),
        fields=tuple(
            measured[field].model_copy(
                update={
                    "coarse_share": round(shares[field], 2) if field.coarse else None,
                    "errors": error_rates(sample, field, duplicates) if duplicates else (),
                    "relatives": _shared_by_relatives(field, sample, kinds),
                }
            )
            for field in fields
        ),
    )


def _measure(field: Field, people: Sample, values: pl.Series) -> FieldProfile:
    others = people.witnesses(field)
    forms = field.forms_of_value
    chance = {form: people.chance(field, others, form) for form in forms}
    # Some anchors hold a given name and some its root; a middle name's filter holds its initial.
    equal = chance[Form.INITIAL if field.kind is Kind.MIDDLE else Form.WHOLE]
    equal = (equal + chance.get(Form.ROOT, equal)) / 2
    unequal = u_of_filters(people.filters[field], others, equal)[CLOSE:DIFFERENT]
    unequal[0] += sum(chance.get(form, 0) for form in MOST_OF_A_DATE) / 2
    if field.kind is Kind.GIVEN and Form.TAIL in chance:  # a key on either end shows them as far
        unequal[-1] += max(chance[Form.HEAD] + chance[Form.TAIL] - 2 * equal, 0) / 2
    return FieldProfile(
        name=field.name,
        kind=field.kind,
        gaps=round(20 * values.null_count() / len(values)) / 20,
        surprise=tuple(map(_surprise, (equal, *unequal))),
        forms={form: _surprise(rate) for form, rate in chance.items()},
        rarity={
            form: _rarity(people.codes(field, form), people.issued(field, form)) for form in forms
        },
        coarse=field.coarse,
    )


def _rarity(code: Integers, issued: bool) -> tuple[float, ...]:
    """As the owner will judge it when it withholds keys."""
    code = code[code > 0]
    share = np.sort(frequencies(code, np.arange(len(code)), 1, issued)[0])[::-1]
    if len(share) < RARITY_PARTS:
        return ()
    return tuple(_surprise(part.mean()) for part in np.array_split(share, RARITY_PARTS))


def _shared_by_relatives(field: Field, sample: Sample, kinds: dict[str, Kind]) -> float | None:
    if field.kind is not Kind.IDENTIFIER:
        return None
    return shared_by_relatives(sample.frame, kinds, field.name)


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
