"""A fitted model together with the records that it scores."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_linker.comparison import Comparator, RecordFilters, Vectors
from bloomlink_linker.comparison.filters import dice
from bloomlink_linker.model.field_model import FieldModel
from bloomlink_linker.model.one_filter import FilterModel, OwnFilterModel
from bloomlink_linker.model.one_filter.own_model import fittings_alone
from bloomlink_linker.options import EVEN_ODDS, LEAST_PROBABILITY, Options
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs

Model = FieldModel | FilterModel
_BLOCK_PAIRS = 1 << 19


@dataclass(frozen=True)
class Graph:
    """Scored pairs."""

    pairs: Pairs
    score: Floats
    weight: Floats
    """How much each score counts in a cluster's average."""

    def __getitem__(self, chosen: Flags | Integers) -> "Graph":
        return Graph(self.pairs[chosen], self.score[chosen], self.weight[chosen])

    def __add__(self, other: "Graph") -> "Graph":
        score, weight = np.append(self.score, other.score), np.append(self.weight, other.weight)
        return Graph(self.pairs + other.pairs, score, weight)


@dataclass(frozen=True)
class Scorer:
    """A score is a match probability, or Dice where the operator cuts one filter by Dice."""

    nodes: Nodes
    comparator: Comparator | RecordFilters
    model: Model
    options: Options
    own: tuple[Model, ...]
    """If parties are kept apart: for each, the model of the pairs within it."""

    @property
    def unit(self) -> Literal["probability", "dice"]:
        given = self.options.threshold is not None
        return "dice" if given and isinstance(self.model, FilterModel) else "probability"

    @property
    def cut(self) -> float:
        return EVEN_ODDS if self.options.threshold is None else self.options.threshold

    @property
    def floor(self) -> float:
        """The lowest merge worth keeping for a later cut."""
        return self.cut if self.unit == "dice" else min(self.cut, LEAST_PROBABILITY)

    def score(self, pairs: Pairs, vectors: Vectors | None = None) -> Graph:
        """`vectors` are those of the pairs, if they have been compared already."""
        score, weight = np.empty(len(pairs)), np.ones(len(pairs))

        def fill(span: slice) -> None:
            if isinstance(self.comparator, RecordFilters) and self.unit == "dice":
                score[span] = dice(self.comparator.overlaps(pairs[span]))
            else:
                score[span], weight[span] = self.judge(pairs[span], vectors and vectors[span])

        in_threads(fill, spans(len(pairs), _BLOCK_PAIRS), self.options.threads)
        return Graph(pairs, score, weight)

    def judge(self, pairs: Pairs, vectors: Vectors | None = None) -> tuple[Floats, Floats]:
        """Each pair's match probability, whatever the unit, and its weight in an average."""
        nodes, comparator = self.nodes, self.comparator
        if not self.own:
            return _judge(self.model, nodes, comparator, pairs, vectors)
        probability, weight = np.empty(len(pairs)), np.empty(len(pairs))
        left, right = pairs.sides(nodes.party)
        across, within = np.flatnonzero(left != right), np.flatnonzero(left == right)
        probability[across], weight[across] = _judge(
            self.model, nodes, comparator, pairs[across], vectors and vectors[across]
        )
        if isinstance(comparator, Comparator):
            nodes, comparator = nodes.as_one_party(), comparator.without_counts()
        for party in np.unique(left[within]):
            at = within[left[within] == party]
            probability[at], weight[at] = _judge(self.own[party], nodes, comparator, pairs[at])
        return probability, weight


def _judge(
    model: Model,
    nodes: Nodes,
    comparator: Comparator | RecordFilters,
    pairs: Pairs,
    vectors: Vectors | None = None,
) -> tuple[Floats, Floats]:
    if isinstance(model, FieldModel) and isinstance(comparator, Comparator):
        return model.judge(nodes, comparator, pairs, vectors or comparator.compare(pairs))
    assert isinstance(model, FilterModel) and isinstance(comparator, RecordFilters)
    return model.probability(nodes, comparator, pairs), np.ones(len(pairs))


def fit_scorer(
    nodes: Nodes,
    comparator: Comparator | RecordFilters,
    candidates: Pairs,
    options: Options,
    vectors: Vectors | None = None,
    *,
    apart: bool = False,
) -> Scorer:
    """Fit the model that suits the comparator to the candidates, and to each node's copies."""
    if isinstance(comparator, Comparator):
        model: Model = FieldModel.fit(nodes, comparator, candidates, vectors)
    else:
        blocks = [candidates[span] for span in spans(len(candidates), _BLOCK_PAIRS)]
        model = FilterModel.fit(nodes, comparator, lambda: blocks)
    own = fit_own_models(nodes, comparator, candidates) if apart and len(nodes.parties) > 1 else ()
    return Scorer(nodes, comparator, model, options, own)


def fit_own_models(
    nodes: Nodes, comparator: Comparator | RecordFilters, candidates: Pairs
) -> tuple[Model, ...]:
    """For each party, a model that has seen no pair across parties."""
    pairs = candidates[np.equal(*candidates.sides(nodes.party))]
    if isinstance(comparator, RecordFilters):
        fittings = fittings_alone(nodes, comparator, pairs, slice(0, len(nodes)))
        return OwnFilterModel.of_each_party(nodes, (each.fitted() for each in fittings))
    models = []
    for party, own in enumerate(nodes.parties):
        copies = np.where(nodes.party == party, nodes.copies, 1)
        alone = replace(
            nodes.as_one_party(), parties=(own,), copies=copies, sizes=nodes.sizes[[party]]
        )
        chosen = pairs[nodes.party[pairs.left] == party]
        models.append(FieldModel.fit(alone, comparator.without_counts(), chosen))
    return tuple(models)
