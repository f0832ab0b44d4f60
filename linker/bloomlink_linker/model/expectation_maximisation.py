"""Fitting the mixture to candidate pairs by expectation and maximisation, with no labels.

Candidates are the few pairs that agree on something rare, so they show little about strangers:
their number follows from the parties' sizes, and their agreement from the study. Relatives are
told from errors because they are as common within a party as across parties, and matches are not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Floats, Integers, Levels
from bloomlink_common.study.agreement import CLOSE, DIFFERENT, EQUAL, FAR, LEVELS
from bloomlink_common.study.vocabulary import PERSONAL, Kind
from bloomlink_linker.model.calibration import calibrated
from bloomlink_linker.model.fellegi_sunter import Cells, Mixture
from bloomlink_linker.model.relations import JUNIOR, KIN, RELATIONS, SAME, STRANGER, TWIN, depths

_TIED_ROUNDS, _FREE_ROUNDS = 40, 10
_MOST_CELLS = 20_000
_USUAL_AGREEMENT = np.array([0.85, 0.06, 0.04, 0.02, 0.03])
_PRIOR_PAIRS = 10
_MOST_DIFFERENT = {Kind.GIVEN: 0.3, Kind.FAMILY: 0.3, Kind.BIRTH_DATE: 0.2, Kind.SEX: 0.1}
"""Pairs that differ here more often than this are relatives, however few matches there are."""
_HOUSEHOLDS = 0.03
"""A file with fewer relatives than this is taken to hold few twins and juniors too."""


@dataclass(frozen=True)
class Setting:
    """What is known before any pair is seen."""

    kinds: tuple[Kind, ...]
    chance: Floats
    """Shape (fields, levels)."""
    sizes: Floats
    """The rows of each party."""
    households: float
    kin_found: float
    """Roughly the share of ordinary relatives that become candidates with no lucky agreement."""


def learn(setting: Setting, levels: Levels, stratum: Integers, weight: Floats) -> Mixture:
    """`levels` is (pairs, fields); `weight` says how many pairs of rows each pair stands for."""
    cells = Cells.of(levels, stratum)
    patterns, stratum, count = _thinned(cells, np.bincount(cells.member, weight).astype(float))
    pairs = _pairs(setting.sizes)
    model = _first_guess(setting, pairs, np.bincount(stratum, count, pairs.size).astype(float))
    for step in range(_TIED_ROUNDS + _FREE_ROUNDS if len(count) else 0):
        mass = model.posterior(model.likelihood(patterns), stratum) * count[:, None, None]
        found = np.zeros((pairs.size, *mass.shape[1:]))
        np.add.at(found, stratum, mass)
        found[:, SAME] *= _borne_out(model, patterns, stratum, mass[:, SAME].sum(axis=1))[:, None]
        expected = _expected(setting, pairs, found.reshape(model.expected.shape), step)
        model = replace(model, alike=_alike(model, patterns, mass), expected=expected)
    return calibrated(model, patterns, count)


def _thinned(cells: Cells, count: Floats) -> tuple[Levels, Integers, Floats]:
    """At most about _MOST_CELLS cells, the rare ones sampled and weighted up."""
    chance = np.minimum(1, count * _MOST_CELLS / count.sum()) if len(count) > _MOST_CELLS else 1
    kept = np.random.default_rng(0).random(len(count)) < chance
    return cells.patterns[kept], cells.stratum[kept], (count / chance)[kept]


def _pairs(sizes: Floats) -> Floats:
    """Shape (parties, parties): the pairs of rows in each stratum, on and above the diagonal."""
    pairs: Floats = np.triu(np.outer(sizes, sizes), 1) + np.diag(sizes * (sizes - 1) / 2)
    return pairs


def _first_guess(setting: Setting, pairs: Floats, candidates: Floats) -> Mixture:
    homes = max(depths(setting.kinds)) + 1
    found = np.zeros((*pairs.shape, RELATIONS, homes))
    share = np.array([0.5, *[0.02 * max(setting.households, 0.01)] * 2, 0, 0])
    found[..., -1] = candidates.reshape(*pairs.shape, 1) * share
    found[..., :-1] = found[..., -1:] / 10
    alike = np.tile(_USUAL_AGREEMENT, (len(setting.kinds), 1))
    expected, uncorrected = _expected(setting, pairs, found, 0), np.empty((0, len(alike)), np.int8)
    return Mixture(setting.kinds, alike, setting.chance, expected, uncorrected, np.ones(0))


def _borne_out(model: Mixture, patterns: Levels, stratum: Integers, matches: Floats) -> Floats:
    """For each stratum, the share of its supposed matches that its clear ones account for.

    Where there are matches, most agree on all that is personal. Without this, a party that holds
    whole households and no duplicates would have its twins and juniors taken for duplicates.
    """
    personal = [kind in PERSONAL and kind is not Kind.MIDDLE for kind in model.kinds]
    clear = (patterns[:, personal] < FAR).all(axis=1)
    usual = model.alike[personal, :FAR].sum(axis=1).prod()
    strata = len(model.expected) ** 2
    supported = np.bincount(stratum, matches * clear, strata) / usual
    share: Floats = np.minimum(supported / (np.bincount(stratum, matches, strata) + 1e-9), 1)
    return share


def _alike(model: Mixture, patterns: Levels, mass: Floats) -> Floats:
    _, own = model.tables()
    mass = mass.reshape(len(mass), -1)
    alike = np.empty_like(model.alike)
    for field, kind in enumerate(model.kinds):
        level = patterns[:, field]
        seen = np.einsum("pc,pc->p", mass, own[field][level])
        row = np.bincount(level + 1, seen, LEVELS + 1)[1:] + _PRIOR_PAIRS * _USUAL_AGREEMENT
        most = _MOST_DIFFERENT.get(kind, 0.9)
        row[DIFFERENT] = min(row[DIFFERENT], row[:DIFFERENT].sum() * most / (1 - most))
        alike[field] = row / row.sum()
    return alike


def _expected(setting: Setting, pairs: Floats, found: Floats, step: int) -> Floats:
    """The pairs in each class and stratum, given those `found` among the candidates."""
    homes = found.shape[3]
    usual = np.append(np.full(homes - 1, 0.2 / max(homes - 1, 1)), 0.8)
    together = found.sum(axis=(0, 1)) + _PRIOR_PAIRS * usual
    together[KIN] = usual
    number = found.sum(axis=3)
    number[..., SAME] += 0.1
    number[..., KIN] /= min(setting.kin_found + _mistaken(setting), 1)
    for relation in (TWIN, JUNIOR, KIN):
        number[..., relation] = _relatives(number[..., relation], pairs, step < _TIED_ROUNDS)
    if setting.households < _HOUSEHOLDS:
        number[..., [TWIN, JUNIOR, KIN]] *= 0.8
    expected: Floats = number[..., None] * together / together.sum(axis=1, keepdims=True)
    expected[:, :, STRANGER] = np.maximum(pairs, 1)[..., None] * _neighbours(setting)
    return expected


def _mistaken(setting: Setting) -> float:
    """How often relatives happen to be close on a given name or a birth date."""
    personal = [kind in PERSONAL and kind is not Kind.MIDDLE for kind in setting.kinds]
    return float(setting.chance[personal, : CLOSE + 1].sum())


def _relatives(found: Floats, pairs: Floats, tied: bool) -> Floats:
    """One rate for all strata, or later one within parties and one across, kept near it."""
    expected: Floats = pairs * (found.sum() + 0.01) / max(pairs.sum(), 1)
    if not tied:
        within = np.eye(len(pairs), dtype=np.bool_)
        for part in (within, ~within):
            expected[part] *= (found[part].sum() + 20) / (expected[part].sum() + 20)
    return expected


def _neighbours(setting: Setting) -> Floats:
    """The share of strangers who have so many parts of their address in common, and no more."""
    depth: Sequence[int] = depths(setting.kinds)
    at_least = np.ones(max(depth) + 1)
    for field, parts in enumerate(depth):
        if parts:
            at_least[parts] = min(at_least[parts], setting.chance[field, EQUAL])
    at_least = np.minimum.accumulate(at_least)
    exactly: Floats = at_least - np.append(at_least[1:], 0) * 0.9
    return exactly
