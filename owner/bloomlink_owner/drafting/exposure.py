"""An owner's measure of its own file against a study, whoever drafted that."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink_common.arrays import Floats, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import split_feature
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.drafting.estimate_u import neighbours
from bloomlink_owner.drafting.features import (
    TWINS_AND_JUNIORS,
    Customs,
    personal_surprise,
    relatives_of,
    withholds_shared_keys,
)
from bloomlink_owner.drafting.resolution import MOSTLY, coarse_fields
from bloomlink_owner.drafting.sample import Sample
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.table import MOST_SAMPLED
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.schemes.frequencies import MOST_SHARING, STEPS_PER_BIT, Frequencies
from bloomlink_owner.secret import Secret

_MOST_ROWS_A_PERSON = 20
_LEAST_PERSONAL = 2
"""In bits. The drafter asks for twice as much, so that no owner refuses a fair study."""
_MOST_SHARING_IN_ALL = 0.2
_FEWEST_MEASURED = 200
"""Fewer rows cannot show what a column resolves."""
_COARSER_BITS = 3
_REDRAFT = "Send the drafter a profile from `owner describe`, and have them run `owner init` again."


@dataclass(frozen=True)
class Exposure:
    frequencies: Frequencies
    withheld: float
    """The share of keys that are too common to send."""
    unreachable: float
    """The share of rows that have keys, all of them withheld."""
    sharing: float
    """How many other people an average row is expected to share a key with."""
    objection: str | None
    """Why this file should not be encoded under this study."""

    def refuse_unsafe(self) -> None:
        if self.objection:
            raise BloomlinkError(f"{self.objection} {_REDRAFT}")


def measure_exposure(table: Table, study: Study, secret: Secret) -> Exposure:
    """Count the values in a sample of the file, and work out what the study's keys would show."""
    drawn = table.sample_people(study.fields, study.names, MOST_SAMPLED, standing=study.standing)
    rows, encoder = drawn.usual.unique(maintain_order=True), Encoder(study, secret)
    sample = Sample.of(with_coarse_fields(rows, study.fields), study.fields)
    person = sample.persons(table.people)
    order = np.argsort(person, kind="stable")
    digests, anchors = encoder.term_digests(rows[order]), encoder.anchors.terms
    features = [split_feature(feature) for feature in encoder.anchors.term_features]
    issued = [sample.issued(study.field(name), form) for name, form in features]
    # No study can talk an owner into taking its own people for fewer than they are.
    own_people = max(len(np.unique(person)), table.people // _MOST_ROWS_A_PERSON)
    people = max(study.expected_people or study.expected_rows, own_people)
    sampled = len(drawn.usual) / table.people
    # A value that only variants have, such as a former name, can be common too.
    others = encoder.term_digests(drawn.variants)
    others *= others != encoder.term_digests(drawn.usual[drawn.of])
    holders = np.append(person[order], len(rows) + np.arange(others.shape[1]))
    counted = np.hstack([digests, others])
    frequencies = Frequencies.of(counted, issued, holders, sampled, anchors, people)

    held = np.array([(digests[terms] != 0).all(axis=0) for terms in anchors])
    kinds = study.kinds.values()
    if withholds_shared_keys(people, study.standing, kinds) and sample.few_repeats(person):
        keys = np.array([digests[terms].sum(axis=0) for terms in anchors]) * held
        shared = [_shared_keys(sample, own) for own in keys[:, np.argsort(order)]]
        frequencies = frequencies.withholding(np.concatenate(shared))
    rarity = frequencies.rarity(digests, anchors)
    sent = held & (rarity >= 0)
    strangers = MOST_SHARING * (sent * np.exp2(-rarity / STEPS_PER_BIT)).sum(axis=0).mean()
    bits = -np.log2(np.exp2(-frequencies.surprise(digests)).mean(axis=1))
    at_home = [
        personal_surprise(study.field(name), form, surprise, Customs(middle=False, email=False))
        for (name, form), surprise in zip(features, bits, strict=True)
    ]
    personal = np.array([np.take(at_home, terms).sum() for terms in anchors])
    of_relatives = TWINS_AND_JUNIORS + sent.mean(axis=1) @ 2**-personal
    sharing = float(strangers + relatives_of(study.households) * of_relatives)
    return Exposure(
        frequencies,
        withheld=float((held & ~sent).sum() / max(held.sum(), 1)),
        unreachable=float((held.any(axis=0) & ~sent.any(axis=0)).mean()),
        sharing=sharing,
        objection=_too_coarse(sample.frame, study) or _too_revealing(study, personal, sharing),
    )


def _shared_keys(sample: Sample, keys: Words) -> Words:
    """Of one anchor's `keys` in the sample, those that twins, juniors or namesakes share."""
    left, right, _ = neighbours(np.unique(np.append(keys, np.uint64(0)), return_inverse=True)[1])
    return keys[left[sample.two_people(left, right)]]


def _too_revealing(study: Study, personal: Floats, sharing: float) -> str | None:
    if personal.min() < _LEAST_PERSONAL:
        return (
            f"The study's anchor on {' + '.join(study.anchors[personal.argmin()].on)} holds "
            "nothing that tells relatives apart, so the linker would see who belongs together."
        )
    if sharing > _MOST_SHARING_IN_ALL:
        return (
            f"Under this study about {min(sharing, 1):.0%} of your people would share a key with "
            "someone else, which lets a curious linker name them."
        )
    return None


def _too_coarse(rows: pl.DataFrame, study: Study) -> str | None:
    """A column that is far coarser than the study expects would share next to no key."""
    for field in (field for field in study.fields if field.surprise and not field.coarse):
        values = rows[field.name].drop_nulls()
        if len(values) < _FEWEST_MEASURED:
            continue
        shares = values.value_counts(normalize=True)["proportion"].to_numpy()
        if -math.log2(shares @ shares) < field.surprise[0] - _COARSER_BITS:
            for coarse, share in coarse_fields(field, values):
                if share >= MOSTLY:
                    return (
                        f"Your {field.name} shows only the {coarse.name}, and the study expects "
                        "more, so few of your rows would link."
                    )
    return None
