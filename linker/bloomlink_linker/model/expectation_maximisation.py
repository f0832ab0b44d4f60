"""Fitting m and the sizes of the classes to candidate pairs, with no labels.

Candidates are the few pairs that agree on something rare, so they show little about strangers:
their number follows from the parties' sizes, and u from the comparator. Relatives are told from
errors because they are as common within a party as across parties, and matches are not.
"""

from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Floats, Integers, Levels
from bloomlink_common.study.agreement import CLOSE, DIFFERENT, EQUAL, FAR, LEVELS, UNKNOWN
from bloomlink_common.study.vocabulary import HOME, Kind
from bloomlink_linker.comparison import Fields, Vectors
from bloomlink_linker.model import priors
from bloomlink_linker.model.fellegi_sunter import NAMES, FellegiSunter, Patterns
from bloomlink_linker.model.field_agreement import FieldAgreement
from bloomlink_linker.model.relations import (
    JUNIOR,
    KIN,
    MATCH,
    RELATIONS,
    STRANGER,
    TWIN,
    constant,
    depths,
    personal,
    unlike,
)

_TIED_ROUNDS, _FREE_ROUNDS = 40, 10
"""In the first rounds, relatives have one rate within parties and across them."""
_MOST_PATTERNS = 20_000
_RELATED = [TWIN, JUNIOR, KIN]


def fit_fellegi_sunter(
    fields: Fields, sizes: Floats, vectors: Vectors, stratum: Integers, weight: Floats
) -> FellegiSunter:
    """`sizes` are the parties' rows, and `weight` the pairs of rows behind each vector."""
    patterns = Patterns.of(vectors.levels, stratum << 8 | vectors.rarity.view(np.uint8))
    levels, stratum, count = _thinned(patterns, np.bincount(patterns.member, weight).astype(float))
    stratum, rarity = stratum >> 8, stratum.astype(np.int8)
    agreement = FieldAgreement.of(fields, sizes, levels, stratum, count)
    levels = agreement.used(levels, stratum)
    count *= (levels != UNKNOWN).any(axis=1)
    stated = fields
    if fields.relatives_found > priors.UNLIKE_WEIGHT * 2:
        # Whole households would teach the model that matches differ in all that is personal.
        count[unlike(fields.kinds, levels)] *= priors.UNLIKE_WEIGHT
        fields = replace(fields, relatives_found=fields.relatives_found * priors.UNLIKE_WEIGHT)
    pairs = np.triu(np.outer(sizes, sizes), 1) + np.diag(sizes * (sizes - 1) / 2)
    model = _first_guess(
        fields, agreement, pairs, np.bincount(stratum, count, pairs.size).astype(float)
    )
    for step in range(_TIED_ROUNDS + _FREE_ROUNDS if count.any() else 0):
        mass = model.posterior(levels, stratum, rarity) * count[:, None, None]
        found = np.zeros((pairs.size, *mass.shape[1:]))
        np.add.at(found, stratum, mass)
        found[:, MATCH] *= _supported(model, levels, stratum, mass[:, MATCH].sum(axis=1))[:, None]
        class_sizes = _class_sizes(fields, pairs, found.reshape(model.class_sizes.shape), step)
        model = replace(_with_errors(model, levels, mass), class_sizes=class_sizes)
    model = _calibrated(model, levels, rarity, count)
    unrivalled = _unrivalled(pairs, model.class_sizes[:, :, MATCH].sum(axis=2))
    # The odds are now against all relatives, also those whose keys were withheld.
    fewest = _fewest_relatives(fields, pairs)
    fitted = model.class_sizes[:, :, _RELATED].sum(axis=3)
    model.class_sizes[:, :, _RELATED] *= np.maximum(fewest / (fitted + 1e-9), 1)[..., None]
    # To merge twins is worse than to miss a link, so that they have no rival is not enough.
    model.class_sizes[:, :, TWIN] *= priors.TWIN_CAUTION * unrivalled[..., None]
    return replace(model, fields=stated, unrivalled=unrivalled.ravel())


def _thinned(patterns: Patterns, count: Floats) -> tuple[Levels, Integers, Floats]:
    """At most about _MOST_PATTERNS patterns, the rare ones sampled and weighted up."""
    many = len(count) > _MOST_PATTERNS
    chance = np.minimum(1, count * _MOST_PATTERNS / count.sum()) if many else 1
    kept = np.random.default_rng(0).random(len(count)) < chance
    return patterns.levels[kept], patterns.stratum[kept], (count / chance)[kept]


def _first_guess(
    fields: Fields, agreement: FieldAgreement, pairs: Floats, candidates: Floats
) -> FellegiSunter:
    found = np.zeros((*pairs.shape, RELATIONS, max(depths(fields.kinds)) + 1))
    twins = priors.FIRST_TWINS * max(fields.households, 0.01)
    found[..., -1] = candidates.reshape(*pairs.shape, 1) * (
        priors.FIRST_MATCHES,
        twins,
        twins,
        0,
        0,
    )
    found[..., :-1] = found[..., -1:] / 10
    m = np.tile(priors.USUAL_M, (len(fields.kinds), 1))
    class_sizes = _class_sizes(fields, pairs, found, 0)
    uncorrected = np.empty((0, len(m)), np.int8), np.ones(0)
    return FellegiSunter(fields, m, class_sizes, *uncorrected, agreement, np.ones(pairs.size))


def _supported(model: FellegiSunter, levels: Levels, stratum: Integers, matches: Floats) -> Floats:
    """For each stratum, the share of its supposed matches that its clear ones account for.

    Where there are matches, most agree on all that is personal. Without this, a party that holds
    whole households and no duplicates would have its twins and juniors taken for duplicates.
    """
    own, strata = constant(model.fields.kinds), len(model.class_sizes) ** 2
    clear = (levels[:, own] < FAR).all(axis=1)
    usually_clear = model.m[own, :FAR].sum(axis=1).prod() * (1 - model.swapped)
    supported = np.bincount(stratum, matches * clear, strata) / usually_clear
    share: Floats = np.minimum(supported / (np.bincount(stratum, matches, strata) + 1e-9), 1)
    return share


def _with_errors(model: FellegiSunter, levels: Levels, mass: Floats) -> FellegiSunter:
    """The model with the m, the exchanged names and the twins of one sex that `mass` shows."""
    tables, from_m = model.tables
    in_order = mass / (1 + model.odds_of_swap(levels, tables).reshape(mass.shape))
    matches = mass[:, MATCH].sum()
    swapped = matches - in_order[:, MATCH].sum() + priors.PRIOR_PAIRS * priors.USUAL_SWAPPED
    m = np.empty_like(model.m)
    for field, kind in enumerate(model.fields.kinds):
        level = levels[:, field]
        own = (in_order if kind in NAMES else mass).reshape(len(mass), -1)
        seen = np.einsum("pc,pc->p", own, from_m[field][level])
        row = np.bincount(level + 1, seen, LEVELS + 1)[1:]
        row += np.multiply(priors.PRIOR_PAIRS, priors.USUAL_M)
        most = priors.MOST_DIFFERENT.get(kind, priors.MOST_DIFFERENT_OTHERWISE)
        row[DIFFERENT] = min(row[DIFFERENT], row[:DIFFERENT].sum() * most / (1 - most))
        m[field] = row / row.sum()
    swapped = min(swapped / (matches + priors.PRIOR_PAIRS), priors.MOST_SWAPPED)
    return replace(model, m=m, swapped=swapped, identical=_identical(model, levels, mass))


def _identical(model: FellegiSunter, levels: Levels, mass: Floats) -> float:
    """Twins of one sex less those of two, as a share of both."""
    sex, twins = levels[:, np.isin(model.fields.kinds, (Kind.SEX,))], mass[:, TWIN].sum(axis=1)
    one, two = twins @ (sex == EQUAL).any(axis=1), twins @ (sex > EQUAL).any(axis=1)
    usual, prior = priors.SHARED[Kind.SEX][0], priors.PRIOR_TWINS
    return float(np.clip((one - two + prior * usual) / (one + two + prior), 0, 2 * usual))


def _unrivalled(pairs: Floats, matches: Floats) -> Floats:
    """Shape (parties, parties): by how much the lack of a better link raises a pair's odds.

    Were the two not one person, each would often have a match of its own at the other's party.
    Clustering keeps apart the pairs that have such a rival, so the odds are for those with none.
    """
    each = (matches + matches.T) / np.sqrt(2 * pairs.diagonal() + 1)[:, None]
    rows_a_person = 1 + each.diagonal()
    overlap = np.minimum(each / rows_a_person, priors.MOST_OVERLAP)
    np.fill_diagonal(overlap, 0)
    alone = (1 - overlap) * rows_a_person[:, None]
    factor: Floats = np.maximum(1 / (alone * alone.T), 1)
    return factor


def _class_sizes(fields: Fields, pairs: Floats, found: Floats, step: int) -> Floats:
    """The pairs in each class and stratum, given those `found` among the candidates."""
    movers = found.shape[3] - 1
    usual = np.full(movers + 1, (1 - priors.USUAL_STAYERS) / max(movers, 1))
    usual[-1] = priors.USUAL_STAYERS
    homes = found.sum(axis=(0, 1)) + priors.PRIOR_PAIRS * usual
    # Were twins free to move less, they would take the matches that only an address let be found.
    homes[[TWIN, JUNIOR]], homes[KIN] = homes[MATCH], usual
    number = found.sum(axis=3)
    number[..., MATCH] += 0.1
    close_by_chance = fields.u[personal(fields.kinds), : CLOSE + 1].sum()
    number[..., KIN] /= min(fields.relatives_found + close_by_chance, 1)
    number[..., _RELATED] = _relatives(number[..., _RELATED], pairs, step < _TIED_ROUNDS)
    fewest = _fewest_relatives(fields, pairs) / _unrivalled(pairs, number[..., MATCH])[..., None]
    number[..., _RELATED] = np.maximum(number[..., _RELATED], fewest)
    if fields.households < priors.FEW_HOUSEHOLDS:
        number[..., _RELATED] *= priors.FEW_RELATIVES
    sizes: Floats = number[..., None] * homes / homes.sum(axis=1, keepdims=True)
    sizes[:, :, STRANGER] = np.maximum(pairs, 1)[..., None] * _neighbours(fields)
    return sizes


def _fewest_relatives(fields: Fields, pairs: Floats) -> Floats:
    """Shape (parties, parties, relations). Keys may show fewer.

    Owners withhold the keys of relatives that they see together, which leaves those with no rival.
    """
    rows = pairs / max(pairs.sum() / 2, 1) ** 0.5
    return np.multiply.outer(rows * fields.households, priors.LEAST_RELATIVES)


def _relatives(found: Floats, pairs: Floats, tied: bool) -> Floats:
    """Shape (parties, parties, relations): one rate of each relation for all strata.

    Unless `tied`, relatives as a whole may be commoner within parties than across them, or rarer.
    """
    expected: Floats = pairs[..., None] * (found.sum(axis=(0, 1)) + 0.01) / max(pairs.sum(), 1)
    if not tied:
        within, prior = np.eye(len(pairs), dtype=np.bool_), priors.RELATIVES_PRIOR_PAIRS
        for part in (within, ~within):
            expected[part] *= (found[part].sum() + prior) / (expected[part].sum() + prior)
    return expected


def _neighbours(fields: Fields) -> Floats:
    """The share of strangers who have so many parts of their address in common, and no more."""
    depth = depths(fields.kinds)
    at_least = np.ones(max(depth) + 1)
    for field, parts in enumerate(depth):
        if parts:
            at_least[parts] = min(at_least[parts], fields.u[field, EQUAL])
    at_least = np.minimum.accumulate(at_least)
    exactly: Floats = at_least - np.append(at_least[1:], 0) * (1 - priors.ACCIDENTAL_ADDRESS)
    return exactly


def _calibrated(
    model: FellegiSunter, levels: Levels, rarity: Levels, count: Floats
) -> FellegiSunter:
    """The model with higher odds for each pattern of matches that is commoner than it expects.

    The model takes fields to err independently, which they never quite do.
    """
    patterns = Patterns.of(levels)
    seen = np.bincount(patterns.member, count)
    common = seen >= priors.CALIBRATED_PAIRS
    levels, seen = patterns.levels[common], seen[common]
    pairs = model.class_sizes.sum(axis=(0, 1))
    expected = (model.likelihood(levels).reshape(-1, *pairs.shape) * pairs).sum(axis=2)
    expected[:, STRANGER] *= (
        np.bincount(patterns.member, count * np.exp2(-1.0 * rarity))[common] / seen
    )
    matches, others = expected[:, MATCH], np.delete(expected, MATCH, axis=1).sum(axis=1)
    # Relatives and correlated values could explain a surplus of any pattern with a real conflict.
    typos = (levels[:, [kind not in HOME for kind in model.fields.kinds]] < DIFFERENT).all(axis=1)
    surplus = ((matches > others) | typos) & (seen > matches + others)
    factors = np.minimum((seen - others)[surplus] / matches[surplus], priors.LARGEST_CORRECTION)
    return replace(model, corrected=levels[surplus], corrections=factors)
