"""Choosing each scheme's filters and their weights."""

from collections.abc import Sequence

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Filter
from bloomlink_common.study.vocabulary import PERSONAL, Kind, Scheme
from bloomlink_owner.drafting.choices import Choices
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.drafting.weights import record_weights

_RECORD_BITS = 1024
_FIELD_BITS = 256
_SAMPLE = 0.5
_SPELT = (
    *(Kind.GIVEN, Kind.BIRTH_DATE, Kind.FAMILY, Kind.PARENT),
    *(Kind.IDENTIFIER, Kind.STREET, Kind.PHONE, Kind.EMAIL),
)
"""The kinds in which a typo leaves most tokens alone, in the order that a filter takes them."""


def plain_filters(
    fields: Sequence[FieldProfile], profiles: Sequence[Profile], choices: Choices
) -> tuple[Filter, ...]:
    if choices.scheme is Scheme.ABF:
        bits = choices.bits or _FIELD_BITS
        return tuple(
            Filter(weights={field.name: 1}, bits=bits, hashes=choices.hashes) for field in fields
        )
    return (
        Filter(
            weights=record_weights(fields, profiles),
            bits=choices.bits or _RECORD_BITS,
            hashes=choices.hashes,
            sample=(choices.sample or _SAMPLE) if choices.scheme is Scheme.RLB else None,
        ),
    )


def diffused_filters(fields: Sequence[FieldProfile], choices: Choices) -> tuple[Filter, ...]:
    """If asked for, one filter for pairs that have a typo in so many fields that they share no key.

    Namesakes and relatives share about half of it, which diffusion must turn to noise. An XOR of
    enough bits to do that leaves it next to no pair that an anchor misses, so it is no default.
    """
    if not choices.xor:
        return ()
    spelt = sorted(
        (field for field in fields if field.kind in _SPELT),
        key=lambda field: _SPELT.index(field.kind),
    )[:4]
    if len(spelt) < 3:
        raise BloomlinkError(
            "A diffused filter needs three fields such as names and birth date: namesakes would "
            "share too much of fewer. Leave out --xor and --scheme diffused."
        )
    weights = {field.name: 3.0 if field.kind in PERSONAL else 2.0 for field in spelt}
    bits = choices.bits or _RECORD_BITS
    return (Filter(weights=weights, bits=bits, hashes=choices.hashes, xor=choices.xor),)
