"""How many true pairs share no key, judged from how the others were caught and not by the model."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Floats, Integers
from bloomlink_common.study.agreement import EQUAL, UNKNOWN
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.comparison import Comparator, Vectors
from bloomlink_linker.model import priors
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.records.pairs import Pairs

_CORE = (Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE)
_RANDOM_PAIRS = 20_000


@dataclass(frozen=True)
class Coverage:
    unseen: float
    """For each true pair among the candidates, how many are not."""
    weakest: tuple[int, str]
    """The stratum that misses most pairs, and its field that is most often wrong or missing."""


def estimate_coverage(
    nodes: Nodes, comparator: Comparator, vectors: Vectors, stratum: Integers, true: Floats
) -> Coverage:
    """`true` is the expected number of true pairs that each of the candidates stands for.

    Three kinds of pair go unseen. After Good and Turing, about as many flawed pairs share no key
    as share just one. An error in a field that every anchor needs often leaves no key. And two
    rows may hold no anchor in common at all.
    """
    fields, lone = comparator.fields, vectors.keys[:, 1] == 1
    flawed = {}
    for base, kind in dict(zip(fields.bases, fields.kinds, strict=True)).items():
        levels = vectors.levels[:, [own == base for own in fields.bases]]
        flawed[base] = (levels > EQUAL).any(axis=1) | (levels == UNKNOWN).all(axis=1) & (
            kind in _CORE
        )
    missed = true * (lone & (np.sum(list(flawed.values()), axis=0) >= 2))
    for base in comparator.indispensable:
        missed += true * flawed[base] * priors.FATAL_ERRORS
    found = np.bincount(stratum, true, len(nodes.parties) ** 2)
    by_stratum = np.bincount(stratum, missed, len(found))
    by_stratum = (found + by_stratum) / _reachable(nodes, comparator) - found
    worst = int(by_stratum.argmax())
    weakest = max(flawed, key=lambda base: true @ (flawed[base] & (stratum == worst)))
    return Coverage(float(by_stratum.sum() / max(found.sum(), 1)), (worst, weakest))


def _reachable(nodes: Nodes, comparator: Comparator) -> Floats:
    """For each stratum, the share of random pairs that hold some anchor in common."""
    strata = len(nodes.parties) ** 2
    if not len(nodes):
        return np.ones(strata)
    pairs = Pairs(
        *np.random.default_rng(0).integers(len(nodes), size=(2, _RANDOM_PAIRS), dtype=np.int32)
    )
    stratum, held = nodes.strata(pairs), comparator.compare(pairs).keys[:, 0] > 0
    share: Floats = (np.bincount(stratum, held, strata) + 1) / (
        np.bincount(stratum, None, strata) + 1
    )
    return share
