"""Each field's share of a filter that holds the whole record."""

from collections.abc import Sequence

from bloomlink_common.study.vocabulary import HOME, Form, Kind
from bloomlink_owner.drafting.profile import FieldProfile, Profile

_MOST_SURPRISE = 11
"""A field's weight stops growing here, so that no one field can outvote all the others."""
_FACTOR = {Kind.GIVEN: 1.35, Kind.SEX: 2, Kind.PARENT: 0.7, Kind.PHONE: 0.7}
_FACTOR |= {Kind.BIRTH_ORDER: 6, Kind.SUFFIX: 2, Kind.MOTHER_BIRTH_DATE: 0.7}
"""More for what tells twins apart, and less for what a family shares."""
_SHARED_HOME = 0.45
_FEW_RELATIVES = 0.03


def record_weights(fields: Sequence[FieldProfile], profiles: Sequence[Profile]) -> dict[str, float]:
    """Each field's information, discounted where relatives share it or records lack it."""
    relatives = any(p.households is None or p.households > _FEW_RELATIVES for p in profiles)
    # The parts of an address repeat each other, and all change on a move.
    parts = max(sum(field.kind in HOME and field.gaps < 0.5 for field in fields), 1)
    home = (_SHARED_HOME if relatives else 1) / parts**0.5
    weights = {}
    for field in fields:
        form = Form.INITIAL if field.kind is Kind.MIDDLE else Form.WHOLE
        information = min(max(field.forms.get(form, 0), 1), _MOST_SURPRISE)
        factor = home if field.kind in HOME else _FACTOR.get(field.kind, 1)
        # The search goes by Dice, in which a gap counts against a pair.
        held = sum(profile.field(field.name) is not None for profile in profiles) / len(profiles)
        weights[field.name] = information * factor * held**1.5 * (1 - 0.9 * field.gaps) ** 0.5
    total = sum(weights.values())
    return {name: max(round(weight / total, 2), 0.01) for name, weight in weights.items()}
