"""Scoring comparison vectors with a Fellegi–Sunter model and term frequencies."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bloomlink_common.arrays import Floats
from bloomlink_common.study.agreement import FAR, UNKNOWN
from bloomlink_linker.comparison import Comparator, Vectors
from bloomlink_linker.model import priors
from bloomlink_linker.model.coverage import Coverage, estimate_coverage
from bloomlink_linker.model.expectation_maximisation import fit_fellegi_sunter
from bloomlink_linker.model.fellegi_sunter import FellegiSunter, Patterns
from bloomlink_linker.model.relations import MATCH, STRANGER, decisive
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs

_FITTED_PAIRS = 500_000
_HOPELESS = 1e-6


@dataclass(frozen=True)
class FieldModel:
    mixture: FellegiSunter
    coverage: Coverage | None = None
    """Where anchors find the candidates."""

    @classmethod
    def fit(
        cls,
        nodes: Nodes,
        comparator: Comparator,
        candidates: Pairs,
        vectors: Vectors | None = None,
        sampled: float = 1.0,
    ) -> Self:
        """`sampled` is the share of all candidates that these are."""
        step = 1 + len(candidates) // _FITTED_PAIRS
        chosen, copied = np.arange(0, len(candidates), step), nodes.copied()
        copied = copied[np.arange(0, len(copied), step)]
        pairs = candidates[chosen] + copied
        vectors = vectors[chosen] if vectors else comparator.compare(candidates[chosen])
        vectors += comparator.compare(copied)
        weight = step * nodes.row_pairs(pairs)
        weight[: len(chosen)] /= sampled
        strata = nodes.sampled_strata(pairs)
        mixture = fit_fellegi_sunter(comparator.fields, nodes.sizes, vectors, strata, weight)
        if not comparator.anchors or not len(pairs):
            return cls(mixture)
        # Some of these pairs have rivals.
        each = cls(replace(mixture, unrivalled=np.ones_like(mixture.unrivalled)))
        true, _ = each.judge(nodes, comparator, pairs, vectors)
        return cls(mixture, estimate_coverage(nodes, comparator, vectors, strata, true * weight))

    def judge(
        self, nodes: Nodes, comparator: Comparator, pairs: Pairs, vectors: Vectors
    ) -> tuple[Floats, Floats]:
        """The probability that each pair is one person, and its weight in a cluster's average.

        Relatives count in full against a cluster. A pair that has too little in common to be told
        from strangers hardly does: other pairs may well show that it is one person.
        """
        patterns = Patterns.of(vectors.levels, nodes.strata(pairs))
        relations = self.mixture.posterior(patterns.levels, patterns.stratum).sum(axis=2)
        relations[:, MATCH] *= self.mixture.unrivalled[patterns.stratum]
        kin = np.delete(relations, [MATCH, STRANGER], axis=1).sum(axis=1)[patterns.member]
        match, stranger = (relations[:, own][patterns.member] for own in (MATCH, STRANGER))
        stranger *= np.exp2(-vectors.rarity.astype(np.float32))
        open_ = np.flatnonzero(match > _HOPELESS)
        hopeful, shown = pairs[open_], vectors[open_]
        # A quite wrong given name or birth date seldom recurs, but a twin's or a junior's does.
        wrong = (shown.levels[:, decisive(comparator.fields.kinds)] >= FAR).any(axis=1)
        repeats = np.minimum(*hopeful.sides(nodes.copies)).clip(max=4) - 1
        match[open_] *= priors.RECURRING_ERROR ** (wrong * repeats)
        total = match + kin + stranger
        weight = 1 - (1 - priors.STRANGER_WEIGHT) * stranger / total
        seen = (patterns.levels != UNKNOWN).any(axis=1)[patterns.member]
        keyless = np.bitwise_count(vectors.keys[:, 0]) * (
            priors.KEYLESS_WEIGHT / max(comparator.anchors, 1)
        )
        return match / total * seen, np.where(seen, weight * nodes.row_pairs(pairs), keyless)
