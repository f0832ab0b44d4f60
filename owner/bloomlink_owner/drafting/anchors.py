"""Choosing the anchors that find most true pairs, while different people seldom share one."""

from collections.abc import Iterator, Sequence

import numpy as np

from bloomlink_common.arrays import Floats, Words
from bloomlink_common.study.schema import Anchor
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.drafting.features import Crowd, Customs, Feature, Features, swappable
from bloomlink_owner.drafting.profile import FieldProfile
from bloomlink_owner.drafting.simulated_pairs import PAIRS, ImaginedPairs

_MOST_FEATURES = 5
_MOST_FIELDS = 7
_NEGLIGIBLE = 0.005
"""An anchor that takes less of the allowance than this gains nothing from a further feature."""
_LEAST_GAIN = 0.0002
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
    fields: Sequence[FieldProfile], pairs: ImaginedPairs, crowd: Crowd, words: int, customs: Customs
) -> tuple[Anchor, ...]:
    """A greedy cover of the imagined pairs, within `words` and the allowance of collisions."""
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
    return _with_comparisons([options[i] for i in _greedy(covers, costs, budget)], fields, words)


def _greedy(covers: Words, costs: Floats, budget: Floats) -> list[int]:
    """Take the best buy again and again, and drop whatever later ones make needless."""
    chosen: list[int] = []
    untried = np.ones(len(covers), np.bool_)
    while True:
        left = budget - costs[chosen].sum(axis=0)
        open_ = np.flatnonzero(untried & (costs <= left).all(axis=1))
        gain = _share(covers[open_] & ~np.bitwise_or.reduce(covers[chosen]))
        untried[open_[gain < _LEAST_GAIN]] = False
        if not (gain >= _LEAST_GAIN).any():
            return _by_merit(covers, chosen)
        worth = gain * (gain >= _LEAST_GAIN) / (costs[open_] / left).sum(axis=1)
        chosen.append(int(open_[worth.argmax()]))
        untried[chosen[-1]] = False
        for index in chosen[:-1]:
            others = [other for other in chosen if other != index]
            if _share(covers[index] & ~np.bitwise_or.reduce(covers[others])) < _LEAST_GAIN:
                chosen = others


def _by_merit(covers: Words, chosen: list[int]) -> list[int]:
    """First the anchor that covers most, then the one that adds most to it, and so on."""
    ordered: list[int] = []
    while rest := [index for index in chosen if index not in ordered]:
        gain = _share(covers[rest] & ~np.bitwise_or.reduce(covers[ordered]))
        ordered.append(rest[gain.argmax()])
    return ordered


def _share(pairs: Words) -> Floats:
    share: Floats = np.bitwise_count(pairs).sum(axis=-1, dtype=np.uint16) / PAIRS
    return share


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


def _cover(features: Features, pairs: ImaginedPairs) -> Words:
    cover = ~pairs.swapped
    if swappable(features) or not any(f.field.kind in (Kind.GIVEN, Kind.FAMILY) for f in features):
        cover |= pairs.swapped
    for feature in features:
        cover &= pairs.agreeing(feature.field.name, feature.form)
    return cover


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
