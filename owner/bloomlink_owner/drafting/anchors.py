"""Choosing the anchors that find most true pairs, while different people seldom share one."""

from collections.abc import Iterator, Sequence

import numpy as np

from bloomlink_common.arrays import Words
from bloomlink_common.study.schema import Anchor
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.drafting.features import Crowd, Customs, Feature, Features, swappable
from bloomlink_owner.drafting.profile import FieldProfile
from bloomlink_owner.drafting.set_cover import greedy_cover
from bloomlink_owner.drafting.simulated_pairs import SimulatedPairs

_MOST_FEATURES = 5
_MOST_FIELDS = 7
_NEGLIGIBLE = 0.005
"""An anchor that takes less of the allowance than this gains nothing from a further feature."""
_WORDS_PER_THOROUGH_ANCHOR, _MOST_COMPARED, _FEW_COMPARED = 20, 8, 4
"""Most pairs share one of the first anchors, so only those pay to compare every field."""
_COMPARED_FIRST = (
    *(Kind.GIVEN, Kind.BIRTH_DATE, Kind.FAMILY, Kind.IDENTIFIER, Kind.EMAIL, Kind.STREET),
    *(Kind.PARENT, Kind.PHONE, Kind.POSTCODE, Kind.MIDDLE, Kind.BIRTH_PLACE, Kind.SEX),
    *(Kind.PLACE, Kind.TEXT, Kind.UNIT, Kind.REGION),
)


def allowance(people: int, relatives: float) -> float:
    """How many other people an average row may share a key with, over all anchors together.

    Each limit holds one attack under 1%, and was set by running it. Twins and juniors share keys
    whatever is chosen, so the more relatives a row has, the less is left.
    """
    relatives = min(relatives, 1.8)
    # A linker that knows who 1,000 records are learns who shares a key with them.
    from_known = 0.033 * max(1, people / 5_000) - 0.012 * relatives
    # With none, it can find such pairs in a register by the keys that they share, the more easily
    # the more of the register the files hold. Files that hold much of it hold many relatives.
    from_register = 0.07 - 0.025 * relatives
    return min(from_known, from_register)


def choose_anchors(
    fields: Sequence[FieldProfile],
    pairs: SimulatedPairs,
    crowd: Crowd,
    words: int,
    customs: Customs,
) -> tuple[Anchor, ...]:
    """A greedy cover of the simulated pairs, within `words` and the allowance of collisions."""
    fields = sorted(fields, key=lambda field: _COMPARED_FIRST.index(field.kind))
    allowed = allowance(crowd.strangers, crowd.relatives)
    options = list(_rare_sets((), _anchorable(fields, customs), crowd, allowed))
    if not options:
        return ()
    covers = np.stack([_cover(option, pairs) for option in options])
    costs = np.array(
        [
            (1 + len(_compared(option, fields, _FEW_COMPARED)), crowd.collisions(option))
            for option in options
        ]
    )
    extra = max(min(len(fields), _MOST_COMPARED) - _FEW_COMPARED, 0)
    budget = np.array([words - words // _WORDS_PER_THOROUGH_ANCHOR * (extra - 1), allowed])
    return _with_comparisons(
        [options[i] for i in greedy_cover(covers, costs, budget)], fields, words
    )


def _anchorable(fields: Sequence[FieldProfile], customs: Customs) -> list[list[Feature]]:
    """The features of the most useful fields, field by field."""
    unfit = (Kind.SEX, Kind.UNIT, Kind.REGION)
    features = [
        [
            Feature(field, form, customs)
            for form, surprise in field.forms.items()
            if surprise >= 2 and (field.kind, form) != (Kind.MIDDLE, Form.WHOLE)
        ]
        for field in fields
        if field.kind not in unfit
    ]
    return [forms for forms in features if forms][:_MOST_FIELDS]


def _rare_sets(
    chosen: Features, rest: list[list[Feature]], crowd: Crowd, allowed: float
) -> Iterator[Features]:
    """Sets of one feature a field that are rare enough, and not needlessly so."""
    share = crowd.collisions(chosen) / allowed
    # A whole given name does no better than its root, except to be swapped with the family's.
    unswappable = not swappable(chosen) and any(
        (feature.field.kind, feature.form) == (Kind.GIVEN, Form.WHOLE) for feature in chosen
    )
    if share <= 1 and not unswappable:
        yield chosen
    if share > _NEGLIGIBLE * 4 ** (len(chosen) - 2) and len(chosen) < _MOST_FEATURES:
        for position, forms in enumerate(rest):
            for feature in forms:
                yield from _rare_sets((*chosen, feature), rest[position + 1 :], crowd, allowed)


def _cover(features: Features, pairs: SimulatedPairs) -> Words:
    cover = ~pairs.swapped
    if swappable(features) or not any(f.field.kind in (Kind.GIVEN, Kind.FAMILY) for f in features):
        cover |= pairs.swapped
    return cover & pairs.agreeing((feature.field.name, feature.form) for feature in features)


def _compared(features: Features, fields: Sequence[FieldProfile], most: int) -> tuple[str, ...]:
    """The first fields that the key leaves open, and sex wherever twins can share the key."""
    settled = {feature.field.name for feature in features if feature.settles}
    nameless = all(feature.field.kind is not Kind.GIVEN for feature in features)
    return tuple(
        field.name
        for rank, field in enumerate(fields)
        if field.name not in settled and (nameless if field.kind is Kind.SEX else rank < most)
    )


def _with_comparisons(
    chosen: list[Features], fields: Sequence[FieldProfile], words: int
) -> tuple[Anchor, ...]:
    """Each anchor compares a few fields, and the first ones all, for as long as words last."""
    few = [_compared(features, fields, _FEW_COMPARED) for features in chosen]
    spare = words - sum(1 + len(compare) for compare in few)
    anchors = []
    for features, compare in zip(chosen, few, strict=True):
        full = _compared(features, fields, _MOST_COMPARED)
        if len(full) - len(compare) <= spare:
            spare, compare = spare - len(full) + len(compare), full
        anchors.append(Anchor(on=tuple(map(str, features)), compare=compare))
    return tuple(anchors)
