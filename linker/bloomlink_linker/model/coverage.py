"""How many true pairs share no key, judged from how the others were caught and not by the model."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels
from bloomlink_common.study.agreement import DIFFERENT, EQUAL, NEAR, UNKNOWN
from bloomlink_common.study.vocabulary import HOME, Kind
from bloomlink_linker.comparison import Comparator, Fields, Vectors
from bloomlink_linker.model import priors
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs

FAIR_NODES = 1 << 15
"""Nodes are in the order of a digest, so the first ones are a fair sample."""
_DRAWS = 20_000
_ROUNDS = 10
_MOST_FAULTS = 4
_LEAST_FOUND = 0.1
"""No pair is taken to stand for more than ten."""


@dataclass(frozen=True)
class Coverage:
    unseen: float
    """For each true pair among the candidates, how many no chain of candidates joins."""
    keyless: float
    """The same before any is taken to be joined through a third row."""
    weakest: tuple[int, str]
    """The stratum that misses most pairs, and its field that is most often wrong or missing."""


def estimate_coverage(
    nodes: Nodes, comparator: Comparator, vectors: Vectors, stratum: Integers, true: Floats
) -> Coverage:
    """`true` is the expected number of true pairs that each of the candidates stands for."""
    fields, parties = comparator.fields, len(nodes.parties)
    found = np.bincount(stratum, true, parties**2).astype(np.float64)
    places = (np.arange(_DRAWS) + 0.5) / _DRAWS * true.sum()
    drawn, draws = np.unique(np.searchsorted(np.cumsum(true), places), return_counts=True)
    some, stratum, true = vectors[drawn], stratum[drawn], draws * true.sum() / _DRAWS
    worst, lost = _lost(fields, some, true)
    missed = np.bincount(stratum, true * lost, len(found)).astype(np.float64)
    missed = (found + missed) / _reachable(nodes, comparator) - found
    keyless = float(missed.sum() / max(found.sum(), 1))
    missed *= 1 - priors.BRIDGED * _third_rows(found.reshape(parties, -1), nodes.sizes).ravel()
    weakest = int(missed.argmax())
    flawed = (worst != EQUAL) & fields.keyed.any(axis=1)
    field = fields.bases[(true * (1 + lost) * (stratum == weakest) @ flawed).argmax()]
    return Coverage(float(missed.sum() / max(found.sum(), 1)), keyless, (weakest, field))


def _lost(fields: Fields, vectors: Vectors, true: Floats) -> tuple[Levels, Floats]:
    """Each true pair's level in each field or a coarse form of it, and the pairs like it unseen.

    One fault loses a pair if the keys that it spares were withheld, or if nearly every key needs
    that field. Several faults lose it if together they spare no key.
    """
    bits = np.arange(fields.keyed.shape[1], dtype=np.uint64) % np.uint64(64)
    held, shared = (keys[:, None] >> bits & np.uint64(1) > 0 for keys in vectors.keys.T)
    same_base = np.equal.outer(fields.bases, fields.bases)
    worst = np.stack([vectors.levels[:, own].max(axis=1) for own in same_base], axis=1)
    # A field that no shared key compares is missing only if no anchor that needs it is held.
    missing = (worst == UNKNOWN) & ~(held @ fields.keyed.T)
    faults = _faults(fields, (worst > EQUAL) | missing, missing | (worst == DIFFERENT))
    count = faults.sum(axis=1)
    intact = held & ~((worst > EQUAL) @ fields.keyed)
    spared, one = shared | intact, count == 1
    sent = _sent(shared[count > 0], intact[count > 0], true[count > 0])
    lost = one * (1 / np.maximum((spared * sent).max(axis=1), _LEAST_FOUND) - 1)
    needed = 1 - (~fields.keyed * sent).max(axis=1)
    fatal = ((worst >= NEAR) * needed * (needed > 0.5)).max(axis=1)
    lost = np.where(fatal, priors.FATAL_ERRORS * fatal, lost)
    # The geometric mean of two estimates that err in different ways. After Good and Turing, as
    # many share no key as share just one. And several faults spare the keys that each spares.
    lone = (count > 1) & (shared.sum(axis=1) == 1)
    combined = sum(
        true[count == several].sum()
        * _lost_to(several, faults[one], held[one], spared[one] * sent, (true * (1 + lost))[one])
        for several in range(2, min(faults.shape[1], _MOST_FAULTS) + 1)
    )
    return worst, lost + lone * np.clip(np.sqrt(combined / max(true @ lone, 1)), *priors.LONE_KEYS)


def _faults(fields: Fields, flawed: Flags, gone: Flags) -> Flags:
    """Shape (pairs, groups). An address is one group, and so is a name that is wholly gone."""
    kinds = np.array(fields.kinds)
    name = np.isin(kinds, (Kind.GIVEN, Kind.MIDDLE, Kind.FAMILY))
    flawed = flawed & fields.keyed.any(axis=1) & (kinds != Kind.SEX)
    flawed[np.ix_(gone[:, name].all(axis=1), kinds == Kind.FAMILY)] = False
    group = np.where(name & (kinds != Kind.FAMILY), Kind.GIVEN, fields.bases)
    group = np.where(np.isin(kinds, HOME), Kind.STREET, group)
    faults: Flags = flawed @ np.equal.outer(group, np.unique(group))
    return faults


def _sent(shared: Flags, intact: Flags, true: Floats) -> Floats:
    """For each anchor, the share of its keys that owners send: those shared among those intact.

    A pair that needs a key to be found stands for more pairs, as in Horvitz and Thompson.
    """
    sent = np.ones(shared.shape[1])
    for _ in range(_ROUNDS):
        found = np.maximum(((shared | intact) * sent).max(axis=1), _LEAST_FOUND)
        sent = (true @ (shared & intact) + 1) / (true / found @ intact + 1)
        sent[sent > 1 - priors.HIDDEN_FAULTS] = 1
    return sent


def _lost_to(several: int, faults: Flags, held: Flags, sent: Floats, true: Floats) -> float:
    """The pairs with so many faults that are lost for each one found, from pairs with one."""
    if not true.any():
        return 0.0
    random, size = np.random.default_rng(0), (several, _DRAWS // 4)
    drawn: Integers = random.choice(len(true), size, p=true / true.sum())
    apart = faults[drawn].any(axis=0).sum(axis=1) == several
    drawn = drawn[:, apart & np.any(np.logical_and.reduce(held[drawn]), axis=1)]
    found = sent[drawn].min(axis=0).max(axis=1)
    return 1 / max(float(found.mean()), _LEAST_FOUND) - 1 if len(found) else 0.0


def _third_rows(found: Floats, sizes: Floats) -> Floats:
    """Shape (parties, parties): about what share of true pairs have a third row of their person."""
    each = (found + found.T) / np.maximum(sizes, 1)[:, None]
    others = each.sum(axis=1, keepdims=True) - each + np.diag(each.diagonal())
    share: Floats = np.minimum((others + others.T) / 2, 1)
    return share


def _reachable(nodes: Nodes, comparator: Comparator) -> Floats:
    """For each stratum, the share of random pairs that hold some anchor in common."""
    strata = len(nodes.parties) ** 2
    fair = min(len(nodes), FAIR_NODES)
    pairs = Pairs(*np.random.default_rng(0).integers(fair, size=(2, _DRAWS), dtype=np.int32))
    stratum, held = nodes.strata(pairs), comparator.compare(pairs).keys[:, 0] > 0
    share: Floats = (np.bincount(stratum, held, strata) + 1) / (
        np.bincount(stratum, None, strata) + 1
    )
    return share
