"""Fitting and applying the model of one filter: likeness, its tail, and rivals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import getitem
from typing import NamedTuple

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes, Integers
from bloomlink_common.study.schema import Filter
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.comparison.filters import dice
from bloomlink_linker.model.one_filter.likeness import GRADES, LIKENESS, Likeness
from bloomlink_linker.model.one_filter.rivals import Rivals, chance, count_bests, sides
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

    def of_nodes(self, degree: Floats, best: Bytes) -> "FilterModel":
        """The same model for other nodes, given what `Fitting` finds out about each."""
        return FilterModel(self.likeness.of_nodes(degree), replace(self.rivals, best=best))

    @classmethod
    def fit(cls, nodes: Nodes, filters: RecordFilters, blocks: Blocks) -> "FilterModel":
        """Reads all candidates three times. How they are ordered and split makes no difference."""
        return Fitting(nodes, filters, blocks, slice(0, len(nodes))).fitted()


class Census(NamedTuple):
    """The counts behind a model. Those of different nodes add up."""

    pairs: Floats
    """For each of the `_cells`."""
    clear: Floats
    """Each party's pairs of nearly equal rows."""
    bests: Integers


class Fitting:
    """The steps of a fit, which an engine may take on one range of nodes at a time.

    The blocks hold every candidate of the `own` nodes, so what a step says of each node is right
    for those. The steps that learn need the range that starts with the first node.
    """

    def __init__(
        self,
        nodes: Nodes,
        filters: RecordFilters,
        blocks: Blocks,
        own: slice,
        floor: float | None = None,
    ) -> None:
        self.nodes, self._filters, self._blocks, self._own = nodes, filters, blocks, own
        self._clear = np.bincount(
            nodes.party[own], nodes.copies[own] > 1, len(nodes.parties)
        ).astype(np.float64)
        similarity, faintest = [], np.inf
        for pairs in blocks():
            similarity.append(each := dice(filters.overlaps(pairs)).astype(np.float32))
            left, right = pairs.sides(nodes.party)
            faintest = each.compress(left != right).min(initial=faintest)
            clear = pairs[(each >= _CLEAR_DICE) & (left == right)]
            ends = np.append(clear.left, clear.right)
            holders = nodes.party[ends[self._owns(ends)]]
            self._clear += np.bincount(holders, minlength=len(self._clear)) / 2
        self.floor = (faintest if faintest <= 1 else 0) if floor is None else floor
        """A party that is searched alone has a lower floor, which would bend the tail of all
        parties. So pairs that are fainter than any across parties are left out."""
        self._kept = [each >= self.floor for each in similarity]

    def fitted(self) -> FilterModel:
        """All steps, where all nodes are its own."""
        likeness = self.likeness(self.degree())
        return self.model(likeness, *self.census(likeness))

    def degree(self) -> Floats:
        degree = np.zeros(len(self.nodes))
        for pairs in self._candidates():
            degree += np.bincount(np.append(pairs.left, pairs.right), minlength=len(degree))
        return degree

    def likeness(self, degree: Floats, times: float = 1) -> Likeness:
        """There are so many `times` as many nodes as it owns."""
        filters, sample = self._filters, self._first_pairs(_LEARNING_NODES)
        likeness = Likeness.of(filters, degree[self._own]).of_nodes(degree)
        cells = _cells(self.nodes, sample, likeness.grades(filters, sample))
        share = max(2 * len(sample), 1) / max(degree[self._own].sum() * times, 1)
        counts = np.bincount(cells, minlength=len(self._clear) ** 2 * GRADES) / share
        cuts = (self._odds(counts, self._clear * times) < 1).sum(axis=1)
        above = LIKENESS[cells % GRADES] - LIKENESS.take(cuts, mode="clip")[cells // GRADES]
        return replace(likeness, tilt=likeness.tilt.learnt(filters, sample, above))

    def census(self, likeness: Likeness) -> tuple[Census, Bytes]:
        """Also each node's best grade with each party."""
        nodes, parties = self.nodes, len(self._clear)
        counts, best = np.zeros(parties**2 * GRADES), np.zeros((len(nodes), parties), np.uint8)
        for pairs in self._candidates():
            grades = likeness.grades(self._filters, pairs)
            counts += np.bincount(_cells(nodes, pairs, grades), self._owns(pairs.left), len(counts))
            for own, other in ((pairs.left, pairs.right), (pairs.right, pairs.left)):
                np.maximum.at(
                    best.reshape(-1), own * np.int64(parties) + nodes.party[other], grades
                )
        bests = count_bests(nodes.party[self._own], best[self._own])
        return Census(counts, self._clear, bests), best

    def model(self, likeness: Likeness, census: Census, best: Bytes) -> FilterModel:
        odds, sample = self._odds(census.pairs, census.clear), self._first_pairs(_RIVAL_NODES)
        grades = likeness.grades(self._filters, sample)
        open_ = odds.take(_cells(self.nodes, sample, grades)) > _HOPELESS_ODDS**0.5
        rivals = Rivals.of(odds, census.bests, best)
        return FilterModel(likeness, rivals.learnt(self.nodes.party, sample[open_], grades[open_]))

    def _owns(self, nodes: Indexes) -> Flags:
        return np.asarray((nodes >= self._own.start) & (nodes < self._own.stop))

    def _candidates(self) -> Iterable[Pairs]:
        copied = self.nodes.copied()
        return chain(map(getitem, self._blocks(), self._kept), [copied[self._owns(copied.left)]])

    def _first_pairs(self, nodes: int) -> Pairs:
        sample = Pairs.joined(pairs[pairs.left < nodes] for pairs in self._candidates())
        return Pairs(*unpack(np.sort(pack(sample.left, sample.right))))

    def _odds(self, counts: Floats, clear: Floats) -> Floats:
        return _odds(counts, self.nodes.sizes, clear, self._filters.study.filters[0])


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
