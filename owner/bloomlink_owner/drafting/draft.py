"""From the parties' profiles to a study."""

import math
import secrets
import statistics
from collections.abc import Sequence

import pydantic

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Anchor, Field, Filter, Names, Study
from bloomlink_common.study.vocabulary import Hashing, Scheme, split_feature
from bloomlink_common.study_file import first_fault
from bloomlink_owner.drafting.anchors import choose_anchors
from bloomlink_owner.drafting.choices import Choices
from bloomlink_owner.drafting.features import (
    Crowd,
    Customs,
    relatives_of,
    withholds_shared_keys,
)
from bloomlink_owner.drafting.filters import diffused_filters, plain_filters
from bloomlink_owner.drafting.households import UNSHOWN_HOUSEHOLDS
from bloomlink_owner.drafting.profile import FieldProfile, Profile
from bloomlink_owner.drafting.profiler import describe
from bloomlink_owner.drafting.shared_fields import (
    at_common_resolution,
    dividing_fields,
    has_whole_names,
    shared_fields,
)
from bloomlink_owner.drafting.simulated_pairs import MOVED, SimulatedPairs
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.conventions.pivot_year import with_pivot_year

_SIZES = ((100_000, 192), (400_000, 128), (40_000_000, 96), (float("inf"), 48))
"""Up to so many rows, a record has at most so many words."""
_LARGE_STUDY, _MOVED_IN_LARGE, _ERRORS_IN_LARGE = 400_000, 0.3, 0.5
"""Among so many rows few keys are rare. They go to movers, and to pairs with one error, first."""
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
    choices = choices.settled()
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
    if idle and choices.scheme is Scheme.ANCHORED:
        raise BloomlinkError(
            f"{idle[0]} shapes a Bloom filter of the study, and the default scheme has none. "
            "Leave it out, or add --xor, or choose --scheme clk, rlb or abf."
        )


def _study(profiles: Sequence[Profile], choices: Choices, rows: int) -> Study:
    profiles = at_common_resolution(profiles)
    fields = shared_fields(profiles)
    each_row = statistics.fmean([p.people for p in profiles], [p.rows for p in profiles])
    people = max(round(rows * each_row), _FEWEST_PEOPLE)
    filters, anchors = _segments(fields, profiles, choices, rows, people)
    used = {name for spec in filters for name in spec.weights} | {
        split_feature(feature)[0] for anchor in anchors for feature in anchor.on + anchor.compare
    }
    kept = [
        Field(**f.model_dump(include=set(Field.model_fields))) for f in fields if f.name in used
    ]
    # A coarse field is read through its fine one, even if no segment holds that.
    unused = {field.base: field.kind for field in kept if field.base not in used}
    kept += [Field(name=name, kind=kind) for name, kind in unused.items()]
    return Study(
        id=choices.study_id or secrets.token_hex(16),
        scheme=choices.scheme,
        expected_rows=rows,
        expected_people=people,
        standing=choices.standing,
        hashing=choices.hashing,
        names=_names(profiles),
        households=_households(profiles),
        fields=tuple(
            field if field.coarse else with_pivot_year(field, standing=choices.standing)
            for field in kept
        ),
        filters=filters,
        anchors=anchors,
    )


def _names(profiles: Sequence[Profile]) -> Names:
    return Names.WHOLE if has_whole_names(profiles) else Names.SPLIT


def _households(profiles: Sequence[Profile]) -> float:
    shown = [profile.households for profile in profiles if profile.households is not None]
    return max(shown, default=UNSHOWN_HOUSEHOLDS)


def _alone(profiles: Sequence[Profile], rows: int) -> bool:
    return len(profiles) == 1 and rows < 1.5 * profiles[0].rows


def _crowd(
    fields: list[FieldProfile],
    profiles: Sequence[Profile],
    choices: Choices,
    rows: int,
    people: int,
) -> Crowd:
    alone, seen = _alone(profiles, rows) and profiles[0].households is not None, 0.0
    if withholds_shared_keys(people, choices.standing, (field.kind for field in fields)):
        seen = min(sum((p.rows / rows) ** 2 for p in profiles if p.few_repeats), 0.5)
    relatives = relatives_of(_households(profiles) * (1 - seen), alone)
    return Crowd(people, relatives, _apparent(fields, rows, people), 1 - seen, alone)


def _customs(profiles: Sequence[Profile], rows: int) -> Customs:
    # Only a study of one file can know that no relatives share an email address.
    alone, shown = _alone(profiles, rows), profiles[0].shared_email
    return Customs(has_whole_names(profiles), email=not alone or shown is None or shown > 0.01)


def _segments(
    fields: list[FieldProfile],
    profiles: Sequence[Profile],
    choices: Choices,
    rows: int,
    people: int,
) -> tuple[tuple[Filter, ...], tuple[Anchor, ...]]:
    if not choices.scheme.has_anchors:
        if choices.scheme is not Scheme.ABF:
            # In one filter, a field that a party lacks would count against all its pairs.
            common = [f for f in fields if all(profile.field(f.name) for profile in profiles)]
            fields = common if len(common) > len(fields) / 2 else fields
            fields = _finest(fields)
        return plain_filters(fields, profiles, choices), ()
    words = next(words for most, words in _SIZES if rows <= most)
    filters = diffused_filters(_finest(fields), choices)
    words -= sum(-(-spec.bits // 64) for spec in filters)
    pairs = SimulatedPairs(
        fields,
        _gaps(fields, profiles),
        harshness=_ERRORS_IN_LARGE if rows > _LARGE_STUDY else 1,
        shown={f.name: f.errors for f in fields},
        movers=_MOVED_IN_LARGE if rows > _LARGE_STUDY else MOVED,
    )
    crowd = _crowd(fields, profiles, choices, rows, people)
    customs, dividing = (
        _customs(profiles, rows),
        dividing_fields(fields, profiles, choices.standing),
    )
    anchors = choose_anchors(fields, pairs, crowd, max(words, 16), customs, dividing)
    if not anchors:
        raise BloomlinkError(
            f"The fields ({', '.join(field.name for field in fields)}) cannot identify people "
            f"among {rows:,} rows: too many strangers share them, and the linker would see who. "
            "Add a column such as birth date or address (--map names one that was not "
            "recognised), or choose --scheme abf if the linker is fully trusted."
        )
    return filters, anchors


def _finest(fields: list[FieldProfile]) -> list[FieldProfile]:
    """Of each field and its coarse ones, the one that keeps most."""
    ranked = sorted(fields, key=lambda field: abs(field.coarse.keep) if field.coarse else math.inf)
    finest = {field.base: field for field in ranked}
    return [field for field in fields if finest[field.base] is field]


def _apparent(fields: list[FieldProfile], rows: int, people: int) -> float:
    """How many seeming collisions there are for each real one.

    Where rows repeat people with many errors, some of those counted as people are repeats too.
    """
    wrong = [sum(rate for rate, _ in field.errors) for field in fields if field.errors]
    return round(1 + 2 * (1 - people / rows) * sum(wrong) / max(len(wrong), 1), 1)


def _gaps(fields: list[FieldProfile], profiles: Sequence[Profile]) -> dict[str, list[float]]:
    held = {field.name: [profile.field(field.name) for profile in profiles] for field in fields}
    return {name: [own.gaps if own else 1.0 for own in each] for name, each in held.items()}
