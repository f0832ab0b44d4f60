"""From the parties' profiles to a study."""

import secrets
import statistics
from collections.abc import Iterable, Sequence

import pydantic

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Anchor, Field, Filter, Names, Study
from bloomlink_common.study.vocabulary import Hashing, Kind, Scheme, split_feature
from bloomlink_common.study_file import first_fault
from bloomlink_owner.drafting.anchors import choose_anchors
from bloomlink_owner.drafting.choices import Choices
from bloomlink_owner.drafting.features import Crowd, Customs
from bloomlink_owner.drafting.filters import diffused_filters, plain_filters
from bloomlink_owner.drafting.households import UNSHOWN_HOUSEHOLDS
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.drafting.profiler import describe
from bloomlink_owner.drafting.simulated_pairs import SimulatedPairs
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.conventions.pivot_year import with_pivot_year

_SIZES = ((400_000, 128), (float("inf"), 48))
"""Up to so many rows, a record has at most so many words."""
_FEWEST_PEOPLE = 300
_UNSEEN_PARTIES = 2
"""A drafter with no other profile is taken to be one of so many parties of its own size."""


def draft_study(
    table: Table, profiles: Sequence[Profile] = (), choices: Choices | None = None
) -> Study:
    """A study for the drafter's table and the other parties' profiles."""
    return study_from(
        [describe(table, whole_names=has_whole_names(profiles)), *profiles], choices or Choices()
    )


def study_from(profiles: Sequence[Profile], choices: Choices) -> Study:
    if len(profiles) > limits.MAX_PARTIES:
        raise BloomlinkError(f"A study takes at most {limits.MAX_PARTIES} parties.")
    _check(choices)
    rows = choices.expected_rows or (
        sum(profile.rows for profile in profiles) * (_UNSEEN_PARTIES if len(profiles) == 1 else 1)
    )
    try:
        return _study(profiles, choices, rows)
    except pydantic.ValidationError as error:
        raise BloomlinkError(f"These choices make no valid study: {first_fault(error)}.") from None


def _check(choices: Choices) -> None:
    if choices.sample is not None and choices.scheme is not Scheme.RLB:
        raise BloomlinkError("--sample belongs to --scheme rlb. Leave it out, or choose rlb.")
    if choices.xor is not None and choices.scheme is not Scheme.DIFFUSED:
        raise BloomlinkError("--xor belongs to --scheme diffused. Leave it out.")
    shape = {"--bits": choices.bits, "--hashes": choices.hashes}
    for option, value in {**shape, "--sample": choices.sample, "--xor": choices.xor}.items():
        if value is not None and value <= 0:
            raise BloomlinkError(f"{option} takes a number above 0. Leave it out for the default.")
    shape["--hashing"] = choices.hashing is not Hashing.INDEPENDENT
    idle = [option for option, value in shape.items() if value]
    if idle and choices.scheme is Scheme.DIFFUSED and not choices.xor:
        raise BloomlinkError(
            f"{idle[0]} shapes a Bloom filter of the study, and the default scheme has none. "
            "Leave it out, or add --xor, or choose --scheme clk, rlb or abf."
        )


def _study(profiles: Sequence[Profile], choices: Choices, rows: int) -> Study:
    fields = _shared_fields(profiles)
    filters, anchors = _segments(fields, profiles, choices, rows)
    used = {name for spec in filters for name in spec.weights} | {
        split_feature(feature)[0] for anchor in anchors for feature in anchor.on + anchor.compare
    }
    return Study(
        id=choices.study_id or secrets.token_hex(16),
        scheme=choices.scheme,
        expected_rows=rows,
        standing=choices.standing,
        hashing=choices.hashing,
        names=_names(profiles),
        households=_households(profiles),
        fields=tuple(
            with_pivot_year(Field(**field.model_dump(exclude={"forms"})), standing=choices.standing)
            for field in fields
            if field.name in used
        ),
        filters=filters,
        anchors=anchors,
    )


def has_whole_names(profiles: Iterable[Profile]) -> bool:
    return any(profile.whole_name for profile in profiles)


def _names(profiles: Sequence[Profile]) -> Names:
    return Names.WHOLE if has_whole_names(profiles) else Names.SPLIT


def _households(profiles: Sequence[Profile]) -> float:
    shown = [profile.households for profile in profiles if profile.households is not None]
    return max(shown, default=UNSHOWN_HOUSEHOLDS)


def _customs(profiles: Sequence[Profile], rows: int) -> Customs:
    # Only a study of one file can know that no relatives share an email address.
    alone = len(profiles) == 1 and rows < 1.5 * profiles[0].rows
    shown = profiles[0].shared_email
    return Customs(has_whole_names(profiles), email=not alone or shown is None or shown > 0.01)


def _segments(
    fields: list[FieldProfile], profiles: Sequence[Profile], choices: Choices, rows: int
) -> tuple[tuple[Filter, ...], tuple[Anchor, ...]]:
    if choices.scheme is not Scheme.DIFFUSED:
        if choices.scheme is not Scheme.ABF:
            # In one filter, a field that a party lacks would count against all its pairs.
            common = [f for f in fields if all(profile.field(f.name) for profile in profiles)]
            fields = common if len(common) > len(fields) / 2 else fields
        return plain_filters(fields, profiles, choices), ()
    words = next(words for most, words in _SIZES if rows <= most)
    filters = diffused_filters(fields, choices)
    words -= sum(-(-spec.bits // 64) for spec in filters)
    pairs = SimulatedPairs({f.name: f.kind for f in fields}, _gaps(fields, profiles))
    # Each party holds only some of a person's relatives, and the linker sees all parties.
    relatives = min(max(4 * _households(profiles), 0.4), 2.5)
    people = rows * statistics.fmean([p.people for p in profiles], [p.rows for p in profiles])
    crowd = Crowd(max(round(people), _FEWEST_PEOPLE), relatives)
    anchors = choose_anchors(fields, pairs, crowd, max(words, 16), _customs(profiles, rows))
    if not anchors:
        raise BloomlinkError(
            f"The fields ({', '.join(field.name for field in fields)}) cannot identify people "
            f"among {rows:,} rows: too many strangers share them, and the linker would see who. "
            "Add a column such as birth date or address (--map names one that was not "
            "recognised), or choose --scheme abf if the linker is fully trusted."
        )
    return filters, anchors


def _gaps(fields: list[FieldProfile], profiles: Sequence[Profile]) -> dict[str, list[float]]:
    held = {field.name: [profile.field(field.name) for profile in profiles] for field in fields}
    return {name: [own.gaps if own else 1.0 for own in each] for name, each in held.items()}


def _shared_fields(profiles: Sequence[Profile]) -> list[FieldProfile]:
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
    fields = [field for field in fields if field.kind is Kind.SEX or field.surprise[0] >= 0.5]
    if not fields:
        raise BloomlinkError(
            "The parties have no identifying field in common. Check what `owner describe` "
            "recognised in each file, and name other columns with --map."
        )
    kinds = list(Kind)
    return sorted(fields, key=lambda field: (kinds.index(field.kind), field.name))


def _merged(same: list[FieldProfile]) -> FieldProfile:
    return FieldProfile(
        name=same[0].name,
        kind=same[0].kind,
        gaps=round(statistics.fmean(field.gaps for field in same), 2),
        surprise=tuple(map(statistics.median, zip(*(f.surprise for f in same), strict=False))),
        forms={form: min(field.forms.get(form, 0) for field in same) for form in same[0].forms},
    )
