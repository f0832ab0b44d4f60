"""What to search for under each scheme."""

import itertools
from statistics import NormalDist

from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import Segment, SegmentKind
from bloomlink_common.study.vocabulary import TYPICAL_SURPRISE, Scheme
from bloomlink_linker.comparison.filters import noise
from bloomlink_linker.search import Join, Plan, Scan

_MOST_JOINS = 30


def search_plan(study: Study, rows: int, threshold: float | None) -> Plan:
    apart = study.keeps_parties_apart
    if study.scheme.has_one_filter:
        # The pairs below a given threshold show the scorer how many above it are false.
        highest = 1.0 if threshold is None else threshold
        return Plan((), (Scan(study.segments[0].words, highest_floor=highest, tail=True),), apart)
    if study.scheme is Scheme.ABF:
        return Plan(_field_joins(study, rows), (Scan(slice(0, study.width)),), apart)
    return Plan(
        tuple(Join((key.start,)) for key in study.segments if key.kind is SegmentKind.KEY),
        tuple(
            Scan(segment.words, _above_noise(segment, rows), diffused=True)
            for segment in study.segments
            if segment.kind is SegmentKind.DIFFUSED
        ),
        apart,
    )


def _above_noise(segment: Segment, rows: int) -> float:
    """The Dice that chance alone reaches in about one row of a thousand."""
    # Common tokens make strangers' filters a little alike, which takes two deviations more.
    deviations = 2 - NormalDist().inv_cdf(0.001 / max(rows, 1))
    return min(1.0, (1 + deviations * noise(segment)) / 2)


def _field_joins(study: Study, rows: int) -> tuple[Join, ...]:
    """The smallest sets of fields on which a row equals fewer than one stranger."""
    surprise = {
        field.name: field.surprise[0] if field.surprise else TYPICAL_SURPRISE[field.kind]
        for field in study.fields
    }
    chosen: list[tuple[Segment, ...]] = []
    for size in (1, 2, 3):
        for segments in itertools.combinations(study.segments, size):
            rare = 2 ** sum(surprise[segment.features[0]] for segment in segments) >= rows
            if rare and not any(set(smaller) <= set(segments) for smaller in chosen):
                chosen.append(segments)
    return tuple(
        Join(tuple(segment.start for segment in segments)) for segments in chosen[:_MOST_JOINS]
    )
