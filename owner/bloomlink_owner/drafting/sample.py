"""A sample of cleaned rows, and a rough guess at which of them repeat a person."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Flags, Integers, Words
from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.agreement import DIFFERENT, NEAR
from bloomlink_common.study.schema import LOCKED_BITS, Field
from bloomlink_common.study.vocabulary import HOME, ISSUED, PERSONAL, TYPICAL_SURPRISE, Form, Kind
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.drafting.estimate_u import chance_equal, codes, levels_of, neighbours
from bloomlink_owner.schemes import field_filters
from bloomlink_owner.secret import Secret

_WITNESS_CHANCE = 1 / 40
"""A field on which strangers agree less often than this shows that two rows are related."""
_LONGEST_CHAIN = 10
_MOST_STRANGERS, _CONFLICT = 1, 8
"""A conflict makes it so many times likelier that two rows are strangers."""
_FEW_REPEATS = 0.025
_ISSUED_BITS = 24
_MEASURED_VALUES = 100
_NEAR_CHANCE = 2**-7
_MEASURING_KEY = Secret(bytes(32))
"""The filters made under it are compared here and dropped, so it need not be secret."""


@dataclass(frozen=True)
class Sample:
    frame: pl.DataFrame
    filters: dict[Field, Words]

    @classmethod
    def of(cls, frame: pl.DataFrame, fields: Iterable[Field]) -> Self:
        return cls(
            frame, {f: field_filters(LOCKED_BITS, _MEASURING_KEY, f, frame[f.name]) for f in fields}
        )

    def codes(self, field: Field, form: Form = Form.WHOLE) -> Integers:
        if (field, form) not in self._codes:
            self._codes[field, form] = codes(_in_form(form, self.frame[field.name]))
        return self._codes[field, form]

    def issued(self, field: Field, form: Form) -> bool:
        """Whether the values are long enough to be given to one person or home each."""
        whole = field.kind in ISSUED and form is Form.WHOLE
        return whole and capacity(self.frame[field.name]) >= _ISSUED_BITS

    @remembered
    def _codes(self) -> dict[tuple[Field, Form], Integers]:
        return {}

    @remembered
    def telling(self) -> list[Field]:
        """The fields that can be witnesses: the finest form of each that strangers seldom share."""
        rare = [f for f in self.filters if self.chance(f, []) < _WITNESS_CHANCE]
        best = {field.base: field for field in sorted(rare, key=self._preference)}
        return [field for field in rare if best[field.base] == field]

    def _preference(self, field: Field) -> tuple[bool, bool]:
        return self.frame[field.name].count() > len(self.frame) / 2, not field.coarse

    def chance(self, field: Field, witnesses: list[Words], form: Form = Form.WHOLE) -> float:
        """How often two strangers share a form of the field's value."""
        typical = TYPICAL_SURPRISE[field.kind] / (1 if form is Form.WHOLE else 2)
        first = np.flatnonzero(self.codes(field, form))[:_MEASURED_VALUES]
        typical = min(typical, capacity(_in_form(form, self.frame[field.name].gather(first))))
        return chance_equal(self.codes(field, form), witnesses, 2**-typical)

    def witnesses(self, field: Field) -> list[Words]:
        """The filters that can tell whether two rows that agree on `field` are strangers."""
        return [
            self.filters[other]
            for other in self.telling
            if other.base != field.base and not (field.kind in HOME and other.kind in HOME)
        ]

    def persons(self, rows: int) -> Integers:
        """For each row, the first that a chain of strong resemblances joins it to.

        Two rows resemble strongly if few strangers among `rows` would, and no relatives. A common
        value counts for less than a rare one, and each conflict counts against them.
        """
        codes = {field: self.codes(field) for field in self.telling}
        rate = {field: self.chance(field, self.witnesses(field)) for field in codes}
        links = [np.empty((2, 0), np.int64)]
        for equal in chain(combinations(codes, 1), combinations(codes, 2)):
            left, right, group = neighbours(joined([codes[field] for field in equal]))
            chance = np.ones(len(left))
            for field in equal:
                others = np.bincount(codes[field])[codes[field][left]] - 2 * group
                chance *= np.maximum(
                    others / len(self.frame), min(rate[field], 1 / len(self.frame))
                )
            personal = np.full(len(left), any(field.kind in PERSONAL for field in equal))
            moved, conflicts = np.zeros(len(left), np.bool_), np.zeros(len(left), np.int8)
            for field in (other for other in codes if other not in equal):
                level = levels_of(self.filters[field], left, right)
                chance[level <= NEAR] *= max(rate[field], _NEAR_CHANCE)
                personal |= (level <= NEAR) & (field.kind is Kind.GIVEN)
                if field.kind in HOME:
                    moved |= level == DIFFERENT
                else:
                    conflicts += level == DIFFERENT
            chance *= _CONFLICT ** (conflicts + moved).astype(np.float64)
            strong = personal & (chance * rows < _MOST_STRANGERS) & (conflicts < 2)
            links.append(np.stack([left, right])[:, strong])
        ends, person = np.concatenate(links, axis=1), np.arange(len(self.frame))
        for _ in range(_LONGEST_CHAIN):
            np.minimum.at(person, ends.ravel(), np.tile(person[ends].min(axis=0), 2))
        return person

    def few_repeats(self, person: Integers, sampled: float = 1) -> bool:
        """Whether two rows that share a key and yet conflict are likelier two people than one."""
        rows = np.flatnonzero(person != np.arange(len(person)))
        repeats = int(np.count_nonzero(~self.two_people(rows, person[rows])))
        return repeats <= _FEW_REPEATS * sampled * len(person)

    def two_people(self, left: Integers, right: Integers) -> Flags:
        """The pairs of rows that share no part of their given names, or of their birth dates."""
        found = np.zeros(len(left), np.bool_)
        for kind in (Kind.GIVEN, Kind.BIRTH_DATE):
            codes = [
                self.codes(field, form)
                for field in self.filters
                for form in field.forms_of_value
                if field.kind is kind and form is not Form.INITIAL
            ]
            known = [(code[left] > 0) & (code[right] > 0) for code in codes]
            differ = [code[left] != code[right] for code in codes]
            found |= np.any(known, axis=0) & np.all(np.less_equal(known, differ), axis=0)
        return found

    def only(self, kept: Flags) -> Self:
        filters = {field: words[kept] for field, words in self.filters.items()}
        return type(self)(self.frame.filter(kept), filters)


def _in_form(form: Form, values: pl.Series) -> pl.Series:
    return values.to_frame().select(in_form(pl.first(), form)).to_series()


def capacity(values: pl.Series) -> float:
    """The most bits that values of this length can hold: four digits cannot tell 28."""
    some = values.drop_nulls().head(_MEASURED_VALUES)
    symbols = 10 if some.str.contains(r"^\d*$").all() else 36
    return math.log2(symbols) * (some.str.len_bytes().quantile(0.5) or 64)


def joined(codes: list[Integers]) -> Integers:
    """A number for each combination of values, and 0 where one is missing."""
    if len(codes) == 1:
        return codes[0]
    both = np.where(codes[0] * codes[1] > 0, codes[0] * (len(codes[0]) + 1) + codes[1], 0)
    return np.unique(np.append(both, 0), return_inverse=True)[1][:-1]
