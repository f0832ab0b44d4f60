"""Choosing the anchors that find most true pairs, while different people seldom share one."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bloomlink_common.arrays import Words
from bloomlink_common.study.schema import Anchor
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.drafting.features import (
    TWINS_AND_JUNIORS,
    Crowd,
    Customs,
    Feature,
    Features,
    swappable,
)
from bloomlink_owner.drafting.profile import FieldProfile
from bloomlink_owner.drafting.set_cover import greedy_cover
from bloomlink_owner.drafting.simulated_pairs import SimulatedPairs, packed

_MOST_FEATURES = 5
_MOST_FIELDS = 7
_NEGLIGIBLE = 0.005
"""An anchor that takes less of the allowance than this gains nothing from a further feature."""
_LEAST_SURPRISE, _LEAST_SEX = 2, 0.75
"""In bits. A feature that tells less is not worth its errors."""
_LEAST_SENT, _NEARLY_ALL = 0.15, 0.98
"""An anchor is worth trying if so many rows can send it, and worth narrowing until so many can."""
_MOST_TAGGED = 2
"""Twins share the first anchors that hold no given name, so those tell nicknames apart."""
_NAME_SHOWS_SEX = 5
"""In bits: an initial tells less, and does not show that twins are of one sex."""
_WORDS_PER_THOROUGH_ANCHOR, _MOST_COMPARED, _FEW_COMPARED = 20, 8, 5
"""Most pairs share one of the first anchors, so only those pay to compare every field."""
_COMPARED_FIRST = (
    *(Kind.GIVEN, Kind.BIRTH_DATE, Kind.FAMILY, Kind.IDENTIFIER, Kind.EMAIL, Kind.STREET),
    *(Kind.PARENT, Kind.MOTHER_BIRTH_DATE, Kind.PHONE, Kind.POSTCODE, Kind.DEATH_DATE),
    *(Kind.MIDDLE, Kind.BIRTH_PLACE, Kind.SEX, Kind.PLACE, Kind.TEXT, Kind.UNIT, Kind.REGION),
    *(Kind.BIRTH_ORDER, Kind.SUFFIX),
)


def allowance(crowd: Crowd, relatives: float) -> float:
    """How many other people an average row may share a key with, over all anchors together.

    Each limit holds one attack under 1%, and was set by running it. Twins and juniors share keys
    whatever is chosen, so the more relatives a row has, the less is left.
    """
    people, relatives = crowd.strangers, min(relatives, 1.8)
    # In one file, people have several rows, and one key of each anchor for each of their spellings.
    unplanned = max(TWINS_AND_JUNIORS * relatives, 0.02 * crowd.alone)
    # A linker that knows who 1,000 records are learns who shares a key with them.
    from_known = 0.033 * max(1, people / 5_000) - unplanned
    if crowd.unseen < 1:  # which keys a person withholds narrows them down too
        from_known *= min(max((people / 5_000) ** 1.5, 0.5), 1)
        relatives = crowd.relatives if people < 20_000 else relatives
    # With none, it can find such pairs in a register by the keys that they share, the more easily
    # the more of the register the files hold. Files that hold much of it hold many relatives.
    # The larger the register, the more pairs in it look alike.
    from_register = 0.07 - 0.025 * relatives + 0.02 * min(max(math.log10(people / 40_000), 0), 1)
    return min(from_known, from_register * crowd.apparent)


def choose_anchors(
    fields: Sequence[FieldProfile],
    pairs: SimulatedPairs,
    crowd: Crowd,
    words: int,
    customs: Customs,
    dividing: Sequence[FieldProfile] = (),
) -> tuple[Anchor, ...]:
    """A greedy cover of the simulated pairs, within `words` and the allowance of collisions.

    A `dividing` field joins each key that twins, or a father and his son, would share without it.
    """
    fields = sorted(fields, key=lambda field: _COMPARED_FIRST.index(field.kind))
    # Twins share keys only through a whole birth date, and juniors through a whole given name.
    fine = {f.kind for f in fields if not f.coarse} & {Kind.GIVEN, Kind.BIRTH_DATE}
    allowed = allowance(crowd, crowd.relatives * len(fine) / 2)
    found = dict(_rare_sets((), _anchorable(fields, customs), crowd, allowed))
    if not (options := list(found)):
        return ()
    covers = np.stack([_cover(option, pairs) & packed(crowd.sent(option)) for option in options])
    costs = np.array([(1 + len(_compared(o, fields, _FEW_COMPARED)), found[o]) for o in options])
    extra = max(min(len(fields), _MOST_COMPARED) - _FEW_COMPARED, 0)
    budget = np.array(
        [words - _MOST_TAGGED - words // _WORDS_PER_THOROUGH_ANCHOR * max(extra - 1, 0), allowed]
    )
    chosen = [options[i] for i in greedy_cover(covers, costs, budget)]
    marks = [Feature(field, Form.WHOLE, customs) for field in dividing]
    chosen = [(*on, *(f for f in marks if _needed(on)[f.field.kind])) for on in chosen]
    return _with_comparisons(chosen, fields, words, crowd)


def _anchorable(fields: Sequence[FieldProfile], customs: Customs) -> list[list[Feature]]:
    """The features of the most useful fields, field by field."""
    unfit = (Kind.UNIT, Kind.REGION, Kind.BIRTH_ORDER, Kind.SUFFIX)
    features: dict[str, list[Feature]] = {}
    for field in fields:
        for form, surprise in field.forms.items():
            whole_middle = (field.kind, form) == (Kind.MIDDLE, Form.WHOLE)
            least = _LEAST_SEX if field.kind is Kind.SEX else _LEAST_SURPRISE
            if surprise >= least and field.kind not in unfit and not whole_middle:
                features.setdefault(field.base, []).append(Feature(field, form, customs))
    return list(features.values())[:_MOST_FIELDS]


def _rare_sets(
    chosen: Features, rest: list[list[Feature]], crowd: Crowd, allowed: float
) -> Iterator[tuple[Features, float]]:
    """Sets of one feature a field that are rare enough and not needlessly so, with their cost."""
    collisions, sent = crowd.collisions(chosen)
    # A whole given name does no better than its root, except to be swapped with the family's.
    needless = not swappable(chosen) and any(
        feature.form is Form.WHOLE and Form.ROOT in feature.field.forms for feature in chosen
    )
    if collisions <= allowed and sent >= _LEAST_SENT and not needless:
        yield chosen, collisions
    costly = collisions / allowed > _NEGLIGIBLE * 4 ** (len(chosen) - 2)
    if (costly or sent < _NEARLY_ALL) and len(chosen) < _MOST_FEATURES:
        for position, forms in enumerate(rest):
            for feature in forms:
                if feature.field.kind is Kind.SEX and _shows_sex(chosen):
                    continue
                yield from _rare_sets((*chosen, feature), rest[position + 1 :], crowd, allowed)


def _shows_sex(features: Features) -> bool:
    return any(f.field.kind is Kind.GIVEN and f.surprise >= _NAME_SHOWS_SEX for f in features)


def _cover(features: Features, pairs: SimulatedPairs) -> Words:
    cover = ~pairs.swapped
    if swappable(features) or not any(f.field.kind in (Kind.GIVEN, Kind.FAMILY) for f in features):
        cover |= pairs.swapped
    return cover & pairs.agreeing((feature.field.name, feature.form) for feature in features)


def _needed(features: Features) -> dict[Kind, bool]:
    """For what tells apart twins, or a father and his son: whether they can share the key."""
    twins = not any(
        f.field.kind is Kind.GIVEN and f.settles and not f.field.coarse for f in features
    )
    juniors = all(feature.field.kind is not Kind.BIRTH_DATE for feature in features)
    return {Kind.SEX: not _shows_sex(features), Kind.BIRTH_ORDER: twins, Kind.SUFFIX: juniors}


def _compared(features: Features, fields: Sequence[FieldProfile], most: int) -> tuple[str, ...]:
    """The first fields that the key leaves open, and those that it needs."""
    needed = _needed(features)
    settled = {feature.field.name for feature in features if feature.settles}
    fine = {feature.field.name for feature in features if not feature.field.coarse}
    first = list(dict.fromkeys(field.base for field in fields))[:most]
    return tuple(
        field.name
        for field in fields
        if field.name not in settled
        and not (field.coarse and field.base in fine)
        and needed.get(field.kind, field.base in first)
    )


def _with_comparisons(
    chosen: list[Features], fields: Sequence[FieldProfile], words: int, crowd: Crowd
) -> tuple[Anchor, ...]:
    """Each anchor compares a few fields, and the first ones all, for as long as words last."""
    few = [_compared(features, fields, _FEW_COMPARED) for features in chosen]
    spare = words - _MOST_TAGGED - sum(1 + len(compare) for compare in few)
    anchors: list[Anchor] = []
    given = [field.name for field in fields if field.kind is Kind.GIVEN and not field.coarse]
    for features, compare in zip(chosen, few, strict=True):
        full = _compared(features, fields, _MOST_COMPARED)
        if len(full) - len(compare) <= spare:
            spare, compare = spare - len(full) + len(compare), full
        nameless = given and given[0] in compare and not _shows_sex(features)
        tagged = nameless and sum(bool(anchor.nicknames) for anchor in anchors) < _MOST_TAGGED
        anchors.append(
            Anchor(
                on=tuple(map(str, features)),
                compare=compare,
                nicknames=given[0] if tagged else None,
                rarity=crowd.rarity(features) or None,
            )
        )
    return tuple(anchors)
