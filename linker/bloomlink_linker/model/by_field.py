"""The scorer of schemes that show how each field agrees: `diffused` and `abf`."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Integers, Levels
from bloomlink_common.study.agreement import EQUAL, UNKNOWN
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_linker.comparison.filters import compare
from bloomlink_linker.model.contract import Pairs, Scores
from bloomlink_linker.model.expectation_maximisation import Setting, learn
from bloomlink_linker.model.fellegi_sunter import Mixture, stated_chance, strata
from bloomlink_linker.records.nodes import Nodes

_KIN_SHARING_A_KEY = 0.02
_MOST_LEARNT = 500_000
KEYLESS_WEIGHT = 0.01
"""Two records that hold every anchor and share none count this much against one cluster."""


@dataclass(frozen=True)
class FieldScorer:
    mixture: Mixture
    unseen: float

    def score(self, nodes: Nodes, pairs: Pairs) -> Scores:
        levels, keys = compare(nodes.study, nodes.words, pairs.left, pairs.right)
        seen = (levels != UNKNOWN).any(axis=1)
        parties = nodes.party[pairs.left], nodes.party[pairs.right]
        probability, weight = self.mixture.judge(levels, *parties)
        held = keys[0] / max(len(nodes.study.anchors), 1)
        return Scores(probability * seen, np.where(seen, weight, KEYLESS_WEIGHT * held))


def fit_fields(nodes: Nodes, pairs: Pairs) -> FieldScorer:
    study, step = nodes.study, 1 + len(pairs) // _MOST_LEARNT
    pairs = Pairs(pairs.left[::step].copy(), pairs.right[::step].copy())
    levels, keys = compare(study, nodes.words, pairs.left, pairs.right)
    seen = (levels != UNKNOWN).any(axis=1)
    pairs, levels, shared_keys = pairs[seen], levels[seen], keys[1, seen]
    stratum = strata(nodes.party[pairs.left], nodes.party[pairs.right], len(nodes.parties))
    weight = step * nodes.row_pairs(pairs.left, pairs.right)
    mixture = learn_fields(study, nodes.sizes, levels, stratum, weight)
    true = mixture.probability(levels, nodes.party[pairs.left], nodes.party[pairs.right])
    return FieldScorer(mixture, _unseen(mixture.kinds, levels, shared_keys, true))


def learn_fields(
    study: Study, sizes: Floats, levels: Levels, stratum: Integers, weight: Floats
) -> Mixture:
    """`sizes` are the rows of each party, and the rest is as `learn` takes it."""
    setting = Setting(
        kinds=tuple(study.kinds.values()),
        chance=stated_chance(study.fields),
        sizes=sizes,
        households=study.households,
        kin_found=1 if study.scheme is Scheme.ABF else _KIN_SHARING_A_KEY,
    )
    return learn(setting, levels, stratum, weight)


def _unseen(kinds: tuple[Kind, ...], levels: Levels, shared_keys: Bytes, true: Floats) -> float:
    """After Good and Turing: about as many flawed true pairs share no key as share just one."""
    lone = np.flatnonzero(shared_keys == 1)
    core = [kind in (Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE) for kind in kinds]
    flaws = ((levels[lone] > EQUAL) | (levels[lone] == UNKNOWN) & core).sum(axis=1)
    return float(true[lone[flaws >= 2]].sum() / max(true.sum(), 1))
