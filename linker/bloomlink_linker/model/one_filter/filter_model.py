"""Fitting and applying the model of one filter: likeness, its tail, and rivals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Integers
from bloomlink_common.study.schema import Filter
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.model.one_filter.likeness import GRADES, Likeness
from bloomlink_linker.model.one_filter.rivals import Rivals, chance, sides
from bloomlink_linker.model.one_filter.tail import match_odds
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs

_LEARNING_NODES = 20_000
"""Nodes are in the order of a digest, so the first ones are a fair sample."""
_HOPELESS_ODDS = 1e-5
"""The absence of rivals cannot lift a pair with these odds anywhere near a cut."""


@dataclass(frozen=True)
class FilterModel:
    likeness: Likeness
    rivals: Rivals
    coverage = None

    def probability(self, nodes: Nodes, filters: RecordFilters, pairs: Pairs) -> Floats:
        grades = self.likeness.grades(filters, pairs)
        odds = self.rivals.odds.take(_cells(nodes, pairs, grades))
        probability, open_ = chance(odds), np.flatnonzero(odds > _HOPELESS_ODDS)
        probability[open_] = self.rivals.probability(nodes.party, pairs[open_], grades[open_])
        return probability

    @classmethod
    def fit(
        cls, nodes: Nodes, filters: RecordFilters, blocks: Callable[[], Iterable[Pairs]]
    ) -> Self:
        """Reads all candidates twice. How they are ordered and split makes no difference."""
        copied = [nodes.copied()]
        likeness, parties = Likeness.of(filters, chain(blocks(), copied)), len(nodes.parties)
        counts = np.zeros(parties**2 * GRADES)
        best = np.zeros((len(nodes.party), parties), np.uint8)
        samples = []
        for pairs in chain(blocks(), copied):
            grades = likeness.grades(filters, pairs)
            counts += np.bincount(_cells(nodes, pairs, grades), minlength=len(counts))
            for own, other in ((pairs.left, pairs.right), (pairs.right, pairs.left)):
                np.maximum.at(
                    best.reshape(-1), own * np.int64(parties) + nodes.party[other], grades
                )
            samples.append(pairs[pairs.left < _LEARNING_NODES])
        odds = _odds(
            counts.reshape(parties, parties, GRADES), nodes.sizes, filters.study.filters[0]
        )
        sample = Pairs.joined(samples)
        sample = sample[np.lexsort((sample.right, sample.left))]
        grades = likeness.grades(filters, sample)
        open_ = odds.take(_cells(nodes, sample, grades)) > _HOPELESS_ODDS**0.5
        rivals = Rivals.of(nodes.party, odds, best).learnt(
            nodes.party, sample[open_], grades[open_]
        )
        return cls(likeness, rivals)


def _cells(nodes: Nodes, pairs: Pairs, grades: Bytes) -> Integers:
    """Each pair's place in a table of shape (sides, grades)."""
    side = sides(nodes.party[pairs.left], nodes.party[pairs.right], len(nodes.parties))
    return side * GRADES + grades


def _odds(counts: Floats, sizes: Floats, spec: Filter) -> Floats:
    """Shape (sides, grades), from `counts` of shape (parties, parties, grades)."""
    # A study that stands in for clkhash's schema has one field.
    unweighted = spec.hashes is not None or len(spec.weights) == 1
    low, high = np.triu_indices(len(sizes))
    within = low == high
    pairs = np.where(within, sizes[low] * (sizes[low] - 1) / 2, sizes[low] * sizes[high])
    either_way = counts[low, high] + counts[high, low] * ~within[:, None]
    odds = np.empty_like(counts)
    odds[low, high] = odds[high, low] = match_odds(either_way, pairs, within, unweighted)
    return odds.reshape(-1, GRADES)
