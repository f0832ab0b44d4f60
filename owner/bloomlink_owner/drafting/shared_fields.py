"""The fields that a study can use, from what each party's profile shows."""

import statistics
from collections.abc import Iterable, Sequence

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import CATEGORIES, Kind
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.drafting.resolution import MOSTLY, agreed_coarse_fields

_LEAST_SURPRISE = 0.5
"""In bits. A column that nearly everyone shares tells nothing."""


def has_whole_names(profiles: Iterable[Profile]) -> bool:
    return any(profile.whole_name for profile in profiles)


def at_common_resolution(profiles: Sequence[Profile]) -> list[Profile]:
    """Each profile with the fields that its party will supply: every coarse one that it can."""
    agreed = {
        field.name: field.coarse for field in agreed_coarse_fields([p.fields for p in profiles])
    }
    measured = {f.name: f for profile in profiles for f in profile.fields if f.name in agreed}

    def supplied(profile: Profile) -> Iterable[FieldProfile]:
        own = [field for field in profile.fields if field.name in agreed]
        shown = {f.base: abs(f.coarse.keep) for f in own[::-1] if f.coarse and _mostly(f)}
        yield from (f for f in profile.fields if not f.coarse and f.name not in shown)
        for name, coarse in agreed.items():
            assert coarse
            fine = profile.field(coarse.of)
            if fine and shown.get(coarse.of, abs(coarse.keep)) >= abs(coarse.keep):
                gaps = min(f.gaps for f in (fine, *own) if f.base == coarse.of)
                field = profile.field(name) or measured[name]
                yield field.model_copy(update={"coarse": coarse, "gaps": gaps})

    return [p.model_copy(update={"fields": tuple(supplied(p))}) for p in profiles]


def shared_fields(profiles: Sequence[Profile]) -> list[FieldProfile]:
    """The fields that two parties have, each as common as it is in the party where it is most."""
    held: dict[str, list[FieldProfile]] = {}
    for profile in profiles:
        for field in profile.fields:
            held.setdefault(field.name, []).append(field)

    def least(field: FieldProfile) -> int:
        """Whole names give every party a middle name, even one whose profile shows none."""
        joined = field.kind is Kind.MIDDLE and has_whole_names(profiles)
        return 1 if joined else min(2, len(profiles))

    fields = [_merged(same) for same in held.values() if len(same) >= least(same[0])]
    fields = [f for f in fields if f.kind in CATEGORIES or f.surprise[0] >= _LEAST_SURPRISE]
    if not fields:
        raise BloomlinkError(
            "The parties have no identifying field in common. Check what `owner describe` "
            "recognised in each file, and name other columns with --map."
        )
    kinds = list(Kind)
    return sorted(fields, key=lambda field: (kinds.index(field.kind), field.name))


def dividing_fields(
    fields: Sequence[FieldProfile], profiles: Sequence[Profile], standing: bool
) -> list[FieldProfile]:
    """A birth order or a suffix that keys can rely on: every party has it, for nearly every row.

    It must also be nearly always 1, as the order among all of a mother's children is not. The few
    rows that a `standing` project adds may show no suffix, and then have none.
    """
    kinds = (Kind.BIRTH_ORDER,) if standing else (Kind.BIRTH_ORDER, Kind.SUFFIX)

    def is_reliable(own: FieldProfile | None) -> bool:
        return own is not None and not own.gaps and own.surprise[0] <= _LEAST_SURPRISE

    return [
        field
        for field in fields
        if field.kind in kinds
        and len(profiles) > 1
        and all(is_reliable(profile.field(field.name)) for profile in profiles)
    ]


def _mostly(field: FieldProfile) -> bool:
    return (field.coarse_share or 0) >= MOSTLY


def _merged(same: list[FieldProfile]) -> FieldProfile:
    forms = same[0].forms
    rarity = {form: [f.rarity[form] for f in same if f.rarity.get(form)] for form in forms}
    shown = [field.errors for field in same if field.errors]
    return FieldProfile(
        name=same[0].name,
        kind=same[0].kind,
        coarse=same[0].coarse,
        relatives=max((f.relatives for f in same if f.relatives is not None), default=None),
        errors=tuple((rate / len(shown), kept) for errors in shown for rate, kept in errors),
        gaps=round(statistics.fmean(field.gaps for field in same), 2),
        surprise=tuple(map(statistics.median, zip(*(f.surprise for f in same), strict=False))),
        forms={form: min(field.forms.get(form, 0) for field in same) for form in forms},
        rarity={form: tuple(map(min, zip(*rarity[form], strict=False))) for form in forms},
    )
