"""The linker's latent class model, given what only plaintext shows: how common each value is."""

from dataclasses import dataclass

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.chance import Chance
from bloomlink.integration.learned.holdings import Holdings
from bloomlink_common.agreement import EQUAL
from bloomlink_common.arrays import Floats, Levels
from bloomlink_linker.scoring.learning import Setting, learn
from bloomlink_linker.scoring.mixture import Cells, Mixture
from bloomlink_linker.scoring.relations import SAME, STRANGER

_LEARNING_PAIRS = 500_000


@dataclass(frozen=True)
class Model:
    pool: Pool
    holdings: Holdings
    chance: Chance
    mixture: Mixture

    def probability(self, pairs: Pairs, levels: Levels) -> Floats:
        """That the two records are one person."""
        cells = Cells.of(levels, self.holdings.telling_strata(pairs))
        likelihood = self.mixture.likelihood(cells.patterns)
        relations = self.mixture.posterior(likelihood, cells.stratum).sum(axis=2)
        same, strangers = (relations[:, relation] for relation in (SAME, STRANGER))
        related = np.delete(relations, STRANGER, axis=1).sum(axis=1)
        rivals = strangers[cells.member] * self._commonness(pairs, levels)
        probability: Floats = same[cells.member] / (related[cells.member] + rivals)
        return probability

    def _commonness(self, pairs: Pairs, levels: Levels) -> Floats:
        """Sharing a common value is that much likelier for strangers."""
        factor = np.ones(len(levels))
        attributes = self.pool.attributes.values()
        for attribute, common, level in zip(
            attributes, self.chance.commonness, levels.T, strict=True
        ):
            at = np.flatnonzero(level == EQUAL)
            left, right = (common[attribute.codes[side[at]]] for side in (pairs.left, pairs.right))
            factor[at] *= np.maximum(left, right)
        return factor


def fitted(pool: Pool, holdings: Holdings, chance: Chance, pairs: Pairs, levels: Levels) -> Model:
    random = np.random.default_rng(0)
    share = min(1, _LEARNING_PAIRS / max(len(levels), 1))
    at = np.flatnonzero(random.random(len(levels)) < share)
    sample = pairs.at(at)
    setting = Setting(
        kinds=tuple(attribute.kind for attribute in pool.attributes.values()),
        chance=chance.by_level,
        sizes=holdings.sizes,
        households=0.5,
        kin_found=0.5,
    )
    strata = holdings.drawn_strata(sample, random)
    mixture = learn(setting, levels[at], strata, holdings.row_pairs(sample) / share)
    return Model(pool, holdings, chance, mixture)
