"""Choosing the anchors that find most true pairs, while strangers almost never share one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Words
from bloomlink_common.study import Anchor
from bloomlink_common.vocabulary import HOME, PERSONAL, Form, Kind, settles
from bloomlink_owner.drafting.imagined import PAIRS, ImaginedPairs
from bloomlink_owner.drafting.profile import FieldProfile

COLLISIONS = 0.03
"""How many strangers an average row may share a key with, over all anchors together.

Such pairs are what a curious linker can walk from a known record, or match to a register's.
"""
_LEAST_ROWS = 1_000
_PERSONAL_SURPRISE = 7
"""What an anchor needs in personal features, so that it does not show who lives with whom."""
_MOST_FEATURES = 5
_MOST_FIELDS = 8
_MOST_COMPARED = 7
_LEAST_GAIN = 0.0003
_COMPARED_FIRST = (
    *(Kind.GIVEN, Kind.BIRTH_DATE, Kind.FAMILY, Kind.IDENTIFIER, Kind.EMAIL, Kind.STREET),
    *(Kind.PARENT, Kind.PHONE, Kind.SEX, Kind.POSTCODE, Kind.MIDDLE, Kind.BIRTH_PLACE),
    *(Kind.PLACE, Kind.TEXT, Kind.UNIT, Kind.REGION),
)


@dataclass(frozen=True)
class _Feature:
    field: FieldProfile
    form: Form

    @property
    def surprise(self) -> float:
        return self.field.forms[self.form]

    @property
    def settles(self) -> bool:
        """Whether equal keys leave nothing to compare in this field."""
        return settles(self.field.kind, self.form)

    def __str__(self) -> str:
        return self.field.name if self.form is Form.WHOLE else f"{self.field.name}:{self.form}"


_Features = tuple[_Feature, ...]


def choose_anchors(
    fields: Sequence[FieldProfile], pairs: ImaginedPairs, rows: int, words: int, locked_words: int
) -> tuple[Anchor, ...]:
    """A greedy cover of the imagined pairs, within `words` and the allowance of collisions."""
    fields = sorted(fields, key=lambda field: _COMPARED_FIRST.index(field.kind))
    rows = max(rows, _LEAST_ROWS)
    options = list(_rare_sets((), _anchorable(fields), np.log2(rows / COLLISIONS)))
    if not options:
        return ()
    anchors = [_anchor(option, fields) for option in options]
    covers = np.stack([_cover(option, pairs) for option in options])
    costs = np.array(
        [
            ((1 + locked_words * len(anchor.compare)) / words, rows / 2 ** _surprise(option))
            for anchor, option in zip(anchors, options, strict=True)
        ]
    ) / (1, COLLISIONS)
    chosen: list[Anchor] = []
    left = np.ones(2)
    while True:
        gain = np.bitwise_count(covers).sum(axis=1) / PAIRS * (costs <= left).all(axis=1)
        best = int(np.argmax(gain * (gain >= _LEAST_GAIN) / costs.sum(axis=1)))
        if gain[best] < _LEAST_GAIN:
            return tuple(chosen)
        chosen.append(anchors[best])
        left -= costs[best]
        covers &= ~covers[best]


def _anchorable(fields: Sequence[FieldProfile]) -> list[list[_Feature]]:
    """The features of the most useful fields, field by field."""
    unfit = (Kind.SEX, Kind.UNIT, Kind.REGION)
    useful = [field for field in fields if field.kind not in unfit][:_MOST_FIELDS]
    features = [
        [
            _Feature(field, form)
            for form, surprise in field.forms.items()
            if surprise >= 2 and (field.kind, form) != (Kind.MIDDLE, Form.WHOLE)
        ]
        for field in useful
    ]
    return [forms for forms in features if forms]


def _rare_sets(chosen: _Features, rest: list[list[_Feature]], needed: float) -> Iterator[_Features]:
    """Sets of one feature a field that are rare enough, and not needlessly so."""
    if chosen and _personal(chosen):
        surprise = _surprise(chosen)
        if surprise >= needed and _distinct_from_roots(chosen):
            yield chosen
        if surprise >= needed + 3:
            return
    if len(chosen) < _MOST_FEATURES:
        for position, forms in enumerate(rest):
            for feature in forms:
                yield from _rare_sets((*chosen, feature), rest[position + 1 :], needed)


def _distinct_from_roots(features: _Features) -> bool:
    """A whole given name does no better than its root, except to be swapped with the family's."""
    return _swappable(features) or not any(
        (feature.field.kind, feature.form) == (Kind.GIVEN, Form.WHOLE) for feature in features
    )


def _swappable(features: _Features) -> bool:
    whole = {feature.field.kind for feature in features if feature.form is Form.WHOLE}
    return {Kind.GIVEN, Kind.FAMILY} <= whole


def _personal(features: _Features) -> bool:
    personal = [feature for feature in features if feature.field.kind in PERSONAL]
    return sum(feature.surprise for feature in personal) >= _PERSONAL_SURPRISE or any(
        feature.field.kind is Kind.GIVEN and feature.settles for feature in personal
    )


def _surprise(features: _Features) -> float:
    """Features that go together, such as the parts of an address, count as their rarest."""
    rarest: dict[str, float] = {}
    for feature in features:
        group = _group(feature)
        rarest[group] = max(rarest.get(group, 0), feature.surprise)
    return sum(rarest.values())


def _group(feature: _Feature) -> str:
    kind, form = feature.field.kind, feature.form
    if kind in (*HOME, Kind.BIRTH_PLACE, Kind.PHONE) and (kind, form) != (Kind.STREET, Form.FIRST):
        return "home"
    if kind is Kind.FAMILY or (kind is Kind.PARENT and form is not Form.FIRST):
        return "lineage"
    if kind is Kind.EMAIL:  # an address is often spelt from its owner's name
        return "lineage" if form is Form.BACK else Kind.GIVEN
    return Kind.GIVEN if kind is Kind.GIVEN else feature.field.name


def _cover(features: _Features, pairs: ImaginedPairs) -> Words:
    cover: Words = np.bitwise_and.reduce(
        [pairs.agreeing(feature.field.name, feature.form) for feature in features]
    )
    named = any(feature.field.kind in (Kind.GIVEN, Kind.FAMILY) for feature in features)
    return cover & ~pairs.swapped if named and not _swappable(features) else cover


def _anchor(features: _Features, fields: Sequence[FieldProfile]) -> Anchor:
    settled = {feature.field.name for feature in features if feature.settles}
    compared = [field.name for field in fields[:_MOST_COMPARED] if field.name not in settled]
    return Anchor(on=tuple(map(str, features)), compare=tuple(compared))
