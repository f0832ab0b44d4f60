"""What the linker can measure between two records, and what two people should measure."""

from dataclasses import dataclass

import numpy as np

from bloomlink.attacks.hamming import Matrix, distances
from bloomlink.attacks.view import View
from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_common.study.segments import SegmentKind


@dataclass(frozen=True)
class ComparisonVectors:
    """One row for each pair. A correlation is NaN where it cannot be measured."""

    equal: Flags
    unequal: Flags
    """For each joinable segment. One that is absent is neither."""
    filters: Matrix
    fields: Matrix
    """For each locked field."""

    def __getitem__(self, pairs: Integers) -> "ComparisonVectors":
        return ComparisonVectors(
            self.equal[pairs], self.unequal[pairs], self.filters[pairs], self.fields[pairs]
        )


def _equalities(left: Indexes, right: Indexes) -> tuple[Flags, Flags]:
    both = (left >= 0) & (right >= 0)
    return both & (left == right), both & (left != right)


def observed(view: View, left: Integers, right: Integers) -> ComparisonVectors:
    equal, unequal = _equalities(view.classes.of[left], view.classes.of[right])
    filters = np.full((len(left), len(view.filters)), np.nan, np.float32)
    for number, segment in enumerate(view.filters):
        apart = distances(view.words[:, segment.words], left, right)
        filters[:, number] = 1 - 2 * apart / segment.bits
    filters[~(equal | unequal)[:, : len(view.filters)]] = np.nan
    names = list(view.reference.fields)
    fields = np.full((len(left), len(names)), np.nan, np.float32)
    for segment in view.study.segments:
        if segment.kind is SegmentKind.LOCKED:
            column, words = names.index(segment.features[0]), view.words[:, segment.words]
            opened = equal[:, len(view.filters) + segment.source]
            pairs = np.flatnonzero(opened & np.isnan(fields[:, column]))
            pairs = pairs[words[left[pairs]].any(axis=1) & words[right[pairs]].any(axis=1)]
            fields[pairs, column] = (
                1 - 2 * distances(words, left[pairs], right[pairs]) / segment.bits
            )
    return ComparisonVectors(equal, unequal, filters, fields)


def expected(view: View, left: Integers, right: Integers) -> ComparisonVectors:
    """Between rows of the reference. It has every locked field, even where no key would open it."""
    classes = view.reference_classes.of
    equal, unequal = _equalities(classes[left], classes[right])
    filters = np.empty((len(left), len(view.filters)), np.float32)
    for number, reference in enumerate(view.reference.filters):
        filters[:, number] = reference.correlation[distances(reference.words, left, right)]
    filters[~(equal | unequal)[:, : len(view.filters)]] = np.nan
    fields = np.empty((len(left), len(view.reference.fields)), np.float32)
    for column, words in enumerate(view.reference.fields.values()):
        both = words[left].any(axis=1) & words[right].any(axis=1)
        apart = distances(words, left, right) / (64 * words.shape[1])
        fields[:, column] = np.where(both, 1 - 2 * apart, np.nan)
    return ComparisonVectors(equal, unequal, filters, fields)


def mismatch(view: View, seen: ComparisonVectors, predicted: ComparisonVectors) -> Matrix:
    """Minus the log likelihood of what was seen, near 0 if the two people are the two records.

    An error in a record often breaks an equality, and with it many segments. It seldom makes one.
    """
    broken = (seen.unequal & predicted.equal).sum(axis=1)
    made = (seen.equal & predicted.unequal).sum(axis=1)
    cost = 1.5 * (broken > 0) + 0.1 * broken + 6.0 * (made > 0) + 0.5 * made

    gap = seen.fields - predicted.fields
    variance = (1 - predicted.fields**2 + 0.05) / view.study.locked_bits * 1.2
    spelt = np.minimum(gap**2 / (2 * variance), 3.5) - 0.5
    exact = np.where(predicted.fields == 1, 0, 7.0)
    by_field = np.where(seen.fields == 1, exact, np.where(predicted.fields == 1, 2.0, spelt))
    cost += np.where(np.isnan(gap), 0, by_field).sum(axis=1)

    bits = np.array([segment.bits for segment in view.filters])
    variance = 1 / bits + 0.02 * np.abs(predicted.filters * (1 - predicted.filters))
    by_filter = np.minimum((seen.filters - predicted.filters) ** 2 / (2 * variance), 2) - 0.4
    total: Matrix = cost + np.nansum(by_filter, axis=1) / max(len(bits), 1) ** 0.5
    return total
