"""Fitting and applying the model of one filter: likeness, its tail, and rivals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import getitem
from typing import Self

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Integers
from bloomlink_common.study.schema import Filter
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.comparison.filters import dice
from bloomlink_linker.model.one_filter.likeness import GRADES, LIKENESS, Likeness
from bloomlink_linker.model.one_filter.rivals import Rivals, chance, sides
from bloomlink_linker.model.one_filter.tail import match_odds
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import pack, unpack

Blocks = Callable[[], Iterable[Pairs]]

_LEARNING_NODES, _RIVAL_NODES = 100_000, 20_000
"""Nodes are in the order of a digest, so the first ones are a fair sample."""
_CLEAR_DICE, _CLEAR_SHARE, _MOST_TWINS = 0.95, 0.1, 0.01
"""A party's supposed duplicates are believed if such a share of them are so nearly equal, or if
there are more of them for each row than twins could explain."""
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
    def fit(cls, nodes: Nodes, filters: RecordFilters, blocks: Blocks) -> Self:
        """Reads all candidates three times. How they are ordered and split makes no difference."""
        kept, clear = _survey(nodes, filters, blocks)

        def candidates() -> Iterable[Pairs]:
            return chain(map(getitem, blocks(), kept), [nodes.copied()])

        def odds_of(counts: Floats) -> Floats:
            return _odds(counts, nodes.sizes, clear, filters.study.filters[0])

        degree, samples = np.zeros(len(nodes)), []
        for pairs in candidates():
            degree += np.bincount(np.append(pairs.left, pairs.right), minlength=len(nodes))
            samples.append(pairs[pairs.left < _LEARNING_NODES])
        sample = Pairs.joined(samples)
        sample = Pairs(*unpack(np.sort(pack(sample.left, sample.right))))
        likeness, parties = Likeness.of(filters, degree), len(nodes.parties)
        counts = np.zeros(parties**2 * GRADES)
        cells = _cells(nodes, sample, likeness.grades(filters, sample))
        share = max(2 * len(sample), 1) / max(degree.sum(), 1)
        cuts = (odds_of(np.bincount(cells, minlength=len(counts)) / share) < 1).sum(axis=1)
        above = LIKENESS[cells % GRADES] - LIKENESS.take(cuts, mode="clip")[cells // GRADES]
        likeness = replace(likeness, tilt=likeness.tilt.learnt(filters, sample, above))

        best = np.zeros((len(nodes), parties), np.uint8)
        for pairs in candidates():
            grades = likeness.grades(filters, pairs)
            counts += np.bincount(_cells(nodes, pairs, grades), minlength=len(counts))
            for own, other in ((pairs.left, pairs.right), (pairs.right, pairs.left)):
                np.maximum.at(
                    best.reshape(-1), own * np.int64(parties) + nodes.party[other], grades
                )
        odds = odds_of(counts)
        sample = sample[sample.left < _RIVAL_NODES]
        grades = likeness.grades(filters, sample)
        open_ = odds.take(_cells(nodes, sample, grades)) > _HOPELESS_ODDS**0.5
        rivals = Rivals.of(nodes.party, odds, best).learnt(
            nodes.party, sample[open_], grades[open_]
        )
        return cls(likeness, rivals)


def _survey(nodes: Nodes, filters: RecordFilters, blocks: Blocks) -> tuple[list[Flags], Floats]:
    """Which pairs of each block to learn from, and each party's pairs of nearly equal rows.

    A party that is searched alone has a lower floor, which would bend the tail of all parties. So
    pairs that are fainter than any across parties are left out.
    """
    similarity, floor = [], np.inf
    clear = np.bincount(nodes.party, nodes.copies > 1, len(nodes.parties)).astype(np.float64)
    for pairs in blocks():
        similarity.append(own := dice(filters.overlaps(pairs)).astype(np.float32))
        left, right = pairs.sides(nodes.party)
        floor = own.compress(left != right).min(initial=floor)
        clear += np.bincount(left[(own >= _CLEAR_DICE) & (left == right)], minlength=len(clear))
    return [own >= (floor if floor <= 1 else 0) for own in similarity], clear


def _cells(nodes: Nodes, pairs: Pairs, grades: Bytes) -> Integers:
    """Each pair's place in a table of shape (sides, grades)."""
    side = sides(nodes.party[pairs.left], nodes.party[pairs.right], len(nodes.parties))
    return side * GRADES + grades


def _odds(counts: Floats, sizes: Floats, clear: Floats, spec: Filter) -> Floats:
    """Shape (sides, grades), from the `counts` of those cells."""
    counts = counts.reshape(len(sizes), len(sizes), GRADES)
    # A study that stands in for clkhash's schema has one field.
    unweighted = spec.hashes is not None or len(spec.weights) == 1
    low, high = np.triu_indices(len(sizes))
    within = low == high
    pairs = np.where(within, sizes[low] * (sizes[low] - 1) / 2, sizes[low] * sizes[high])
    either_way = counts[low, high] + counts[high, low] * ~within[:, None]
    odds = np.empty_like(counts)
    odds[low, high] = odds[high, low] = match_odds(either_way, pairs, within, unweighted)
    # Without this, a party that has no duplicates would have its twins taken for some.
    own = np.diag_indices(len(sizes))
    supposed = (counts[own] * chance(odds[own])).sum(axis=1)
    supported = clear / _CLEAR_SHARE + supposed * (supposed / (_MOST_TWINS * sizes + 1)) ** 2
    odds[own] *= np.minimum((supported + 1) / (supposed + 1), 1)[:, None] ** 2
    return odds.reshape(-1, GRADES)
