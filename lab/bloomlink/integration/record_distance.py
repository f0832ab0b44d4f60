"""The distance between two records: a weighted sum over the attributes that both have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bloomlink.integration.attributes import Attribute
from bloomlink.integration.distances import attribute_distance, crossed_distance
from bloomlink.integration.settings import Distance
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Integers
from bloomlink_linker.records.pairs import Pairs

_REVERSING = {Distance.REVERSAL, Distance.NAME}
_ROUNDING = 1e-6
_SPARSE = 0.04
"""rapidfuzz is about 25 times as fast on a grid as on a list of pairs."""


@dataclass(frozen=True)
class Term:
    """One attribute's part of the sum."""

    attribute: Attribute
    distance: Distance
    weight: float

    def cost(self, pairs: Pairs, budget: float | None) -> Floats:
        found = attribute_distance(self.attribute, self.distance, pairs, self.bound(budget))
        found *= pairs.both(self.attribute.present)
        return np.multiply(found, self.weight, dtype=np.float64)

    def bound(self, budget: float | None) -> int | None:
        """How many edits the budget pays for."""
        if budget is None:
            return None
        return int(min(budget / self.weight, limits.MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class ReversibleNames:
    """The given and family names, as written or with one record's two names exchanged."""

    given: Term
    family: Term

    def cost(self, pairs: Pairs, budget: float | None) -> Floats:
        given, family = self.given.attribute, self.family.attribute
        straight = self.given.cost(pairs, budget) + self.family.cost(pairs, budget)
        # One weight serves both crossings, so that the order of the two records does not matter.
        mean = Term(given, Distance.EDIT, (self.given.weight + self.family.weight) / 2)
        bound = mean.bound(budget)
        crossed = crossed_distance(given, family, pairs, bound)
        crossed += crossed_distance(family, given, pairs, bound)
        whole = pairs.both(self._whole)
        np.minimum(straight, crossed * mean.weight, out=straight, where=whole)
        return straight

    @cached_property
    def _whole(self) -> Flags:
        return self.given.attribute.present & self.family.attribute.present


@dataclass(frozen=True)
class RecordDistance:
    terms: tuple[Term, ...]
    min_shared: int
    proportional: bool
    """Whether the sum is divided by the length of the attributes compared."""

    def between(self, pairs: Pairs) -> Floats:
        """Each pair's distance, which is infinite if it shares too few attributes."""
        total = np.zeros(pairs.shape)
        for part in self._parts:
            total += part.cost(pairs, None)
        return self._finished(pairs, total)

    def within(self, pairs: Pairs, threshold: float, *, fced: bool) -> tuple[Pairs, Floats]:
        """The pairs no further apart than the threshold, as a list, and their distances."""
        if fced:
            pairs, distances = self._bounded(pairs, threshold)
        else:
            distances = self.between(pairs)
        near = np.flatnonzero((distances <= threshold) & np.isfinite(distances))
        return pairs[near], distances.ravel()[near]

    def comparable(self) -> Flags:
        """Which records have enough attributes to be linked at all."""
        filled: Integers = np.sum([term.attribute.present for term in self.terms], axis=0)
        return filled >= self.min_shared

    def _bounded(self, pairs: Pairs, threshold: float) -> tuple[Pairs, Floats]:
        """FCED: each attribute gets what is left of the budget, and spent pairs drop out."""
        total = np.zeros(pairs.shape)
        budget = self._budget(pairs, threshold)
        for part in self._parts:
            if not total.size:
                break
            total += part.cost(pairs, max(0.0, float((budget - total).max())))
            alive = np.flatnonzero(total <= budget)
            if total.ndim == 1 or len(alive) < _SPARSE * total.size:
                pairs, total = pairs[alive], total.ravel()[alive]
                budget = self._budget(pairs, threshold)
        return pairs, self._finished(pairs, total)

    def _budget(self, pairs: Pairs, threshold: float) -> Floats:
        """At least the sum of edits that the threshold allows each pair."""
        if not self.proportional:
            return np.array(threshold + _ROUNDING)
        return threshold * self._length(pairs) + _ROUNDING

    def _length(self, pairs: Pairs) -> Floats:
        length = np.zeros(pairs.shape)
        for term in self.terms:
            longer = np.maximum(*pairs.sides(term.attribute.lengths))
            length += term.weight * (longer * pairs.both(term.attribute.present))
        return length

    def _finished(self, pairs: Pairs, total: Floats) -> Floats:
        shared = np.zeros(pairs.shape, np.uint8)
        for term in self.terms:
            shared += pairs.both(term.attribute.present)
        enough = shared >= self.min_shared
        if self.proportional:
            np.divide(total, self._length(pairs), out=total, where=enough)
        # Rounding makes three edits of weight 0.1 meet a threshold of 0.3.
        return np.where(enough, total.round(10), np.inf)

    @cached_property
    def _parts(self) -> list[Term | ReversibleNames]:
        """The terms, with first the cheap ones that rule out the most pairs."""
        terms = {term.attribute.name: term for term in self.terms}
        names = [terms[name] for name in ("given", "family") if name in terms]
        last: list[Term | ReversibleNames] = []
        if len(names) == 2 and {term.distance for term in names} & _REVERSING:
            last = [ReversibleNames(terms.pop("given"), terms.pop("family"))]
        return [*sorted(terms.values(), key=_selectivity, reverse=True), *last]


def _selectivity(term: Term) -> tuple[bool, float]:
    # TPA's blocks already agree on part of the family name.
    attribute = term.attribute
    variety = np.log(len(attribute.values)) * attribute.present.sum()
    return attribute.name != "family", float(variety)
