"""The model of the pairs within one party, which has seen nothing of any other party."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Floats, Indexes
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.model.one_filter.filter_model import FilterModel, Fitting
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs


@dataclass(frozen=True)
class OwnFilterModel(FilterModel):
    """It numbers its party's nodes from 0, just as if that party were linked alone."""

    alone: Nodes
    members: Indexes
    """The node behind each of those numbers."""
    numbers: Indexes
    """Each node's number within its party."""

    @classmethod
    def of_each_party(cls, nodes: Nodes, models: Iterable[FilterModel]) -> tuple[Self, ...]:
        """From the models that `fittings_alone` give."""
        numbers, parties = _each_alone(nodes)
        return tuple(
            cls(model.likeness, model.rivals, alone, members, numbers)
            for model, (alone, members) in zip(models, parties, strict=True)
        )

    def probability(self, nodes: Nodes, filters: RecordFilters, pairs: Pairs) -> Floats:
        own = Pairs(*pairs.sides(self.numbers))
        return super().probability(self.alone, _Members.of(filters, self.members), own)


def fittings_alone(
    nodes: Nodes, filters: RecordFilters, within: Pairs, own: slice
) -> Iterator[Fitting]:
    numbers, parties = _each_alone(nodes)
    for index, (alone, members) in enumerate(parties):
        blocks = [Pairs(*within[np.flatnonzero(nodes.party[within.left] == index)].sides(numbers))]
        span = slice(*np.searchsorted(members, [own.start, own.stop]))
        yield Fitting(alone, _Members.of(filters, members), blocks.copy, span)


def _each_alone(nodes: Nodes) -> tuple[Indexes, list[tuple[Nodes, Indexes]]]:
    numbers, parties = np.empty(len(nodes), np.int32), []
    for index, party in enumerate(nodes.parties):
        members = np.flatnonzero(nodes.party == index).astype(np.int32)
        numbers[members], one = np.arange(len(members)), np.zeros(len(members), np.uint8)
        parties.append((Nodes((party,), one, nodes.copies[members], nodes.sizes[[index]]), members))
    return numbers, parties


@dataclass(frozen=True)
class _Members(RecordFilters):
    whole: RecordFilters
    members: Indexes

    @classmethod
    def of(cls, whole: RecordFilters, members: Indexes) -> Self:
        return cls(whole.study, whole.words, whole, members)

    def records(self, pairs: Pairs) -> Pairs:
        return self.whole.records(Pairs(*pairs.sides(self.members)))
