"""The linker's latent class model, given what only plaintext shows: how common each value is."""

from dataclasses import dataclass

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.candidates import equal_in, unpacked
from bloomlink.integration.learned.chance import Chance
from bloomlink.integration.learned.holdings import Holdings
from bloomlink_common.arrays import Floats, Levels
from bloomlink_common.study.agreement import CLOSE, EQUAL, FAR, UNKNOWN
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_linker.model.expectation_maximisation import Setting, learn
from bloomlink_linker.model.fellegi_sunter import STRANGER_WEIGHT, Cells, Mixture
from bloomlink_linker.model.relations import SAME, STRANGER

_LEARNING_PAIRS = 300_000
_UNSHOWN_HOUSEHOLDS = 0.5
_KIN_FOUND = 0.5
_KIN_WEIGHT = 0.05
_HOPELESS = 1e-6
_RECURS = 0.3


@dataclass(frozen=True)
class Model:
    pool: Pool
    holdings: Holdings
    chance: Chance
    mixture: Mixture

    def judge(self, pairs: Pairs, levels: Levels) -> tuple[Floats, Floats]:
        """The chance that two records are one person, and its weight in a cluster's average.

        Relatives count in full against a cluster, and pairs with little in common hardly do.
        """
        cells = Cells.of(levels, self.holdings.telling_strata(pairs))
        likelihood = self.mixture.likelihood(cells.patterns)
        relations = self.mixture.posterior(likelihood, cells.stratum).sum(axis=2)
        kin = np.delete(relations, [SAME, STRANGER], axis=1).sum(axis=1)[cells.member]
        same, strangers = (relations[:, relation][cells.member] for relation in (SAME, STRANGER))
        at = np.flatnonzero(same > _HOPELESS)
        same[at] *= self._recurrence(pairs.at(at), levels[at])
        strangers[at] *= self._commonness(pairs.at(at), levels[at])
        related = same + kin
        total = related + strangers
        weight = (related + STRANGER_WEIGHT * strangers) / total
        return same / total, weight * self.holdings.row_pairs(pairs)

    def _recurrence(self, pairs: Pairs, levels: Levels) -> Floats:
        """A quite wrong given name or birth date seldom recurs, but a twin's or a junior's does."""
        personal = _personal(self.pool, levels)
        copies = np.minimum(*pairs.sides(self.holdings.rows)).clip(max=4)
        return np.where((personal >= FAR).any(axis=1), _RECURS ** (copies - 1), 1)

    def _commonness(self, pairs: Pairs, levels: Levels) -> Floats:
        """How much likelier than usual strangers are to share these values, or nearly so."""
        factor = np.ones(len(levels))
        for column, attribute in enumerate(self.pool.attributes.values()):
            level = levels[:, column]
            at = np.flatnonzero((level == EQUAL) | (level == CLOSE))
            left, right = pairs.at(at).sides(attribute.codes)
            common = self.chance.commonness[column]
            usual = np.maximum(common[left], common[right])
            factor[at] *= np.where(level[at] == EQUAL, usual, np.sqrt(usual))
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
        households=_households(pool),
        kin_found=_KIN_FOUND * _KIN_WEIGHT,
    )
    strata = holdings.drawn_strata(sample, random)
    # Blocks catch whole households, who would teach the model that matches differ in all that is
    # personal. So those pairs count for little, and the model is told that it sees few relatives.
    personal = _personal(pool, levels[at])
    unlike = (personal >= FAR).any(axis=1) & ((personal >= FAR) | (personal == UNKNOWN)).all(axis=1)
    weight = holdings.row_pairs(sample) / share * np.where(unlike, _KIN_WEIGHT, 1)
    mixture = learn(setting, levels[at], strata, weight)
    return Model(pool, holdings, chance, mixture)


def _personal(pool: Pool, levels: Levels) -> Levels:
    """The levels of the attributes that tell relatives apart."""
    telling = (Kind.GIVEN, Kind.BIRTH_DATE, Kind.IDENTIFIER)
    return levels[:, [attribute.kind in telling for attribute in pool.attributes.values()]]


def _households(pool: Pool) -> float:
    """The share of records with a relative of another age, as far as a home or a parent shows."""
    by_kind = {attribute.kind: attribute for attribute in pool.attributes.values()}
    homes = [by_kind[kind] for kind in (Kind.STREET, Kind.PARENT, Kind.POSTCODE) if kind in by_kind]
    if not (homes and pool.names and Kind.BIRTH_DATE in by_kind):
        return _UNSHOWN_HOUSEHOLDS
    (given, family), date = pool.names, by_kind[Kind.BIRTH_DATE]
    pairs = unpacked(equal_in([homes[0].codes, family.codes]))
    for attribute, form in ((given, Form.INITIAL), (date, Form.YEAR), (date, Form.MONTH_DAY)):
        left, right = pairs.sides(attribute.values.form_codes(form)[attribute.codes])
        pairs = pairs.at(np.flatnonzero((left != right) & (np.minimum(left, right) > 0)))
    return len(np.union1d(pairs.left, pairs.right)) / pool.count
