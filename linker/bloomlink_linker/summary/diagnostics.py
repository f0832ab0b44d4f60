"""What the report needs from the filters, gathered while the linker still has them."""

import itertools

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels
from bloomlink_common.study.agreement import EQUAL, NEAR, UNKNOWN
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import PERSONAL, Kind
from bloomlink_linker.clustering.graph import Graph
from bloomlink_linker.comparison.filters import compare
from bloomlink_linker.model import has_one_segment
from bloomlink_linker.model.fellegi_sunter import strata
from bloomlink_linker.model.heights import Heights
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.summary.counts import LEAST_COUNT
from bloomlink_linker.summary.run import Agreement, Histogram, Observed

_BINS = 20
_PAIRS_SEEN, _PAIRS_COMPARED = 1 << 20, 1 << 16
_ALMOST_NEVER = 0.2
"""Dates with day and month swapped are still equal in about a tenth of pairs."""
_MOST_KIN = 0.03
"""Twins differ in the given name alone and juniors in the birth date, but few people are either."""


def observe(
    nodes: Nodes, graph: Graph, heights: Heights, counts: Integers | None = None
) -> Observed:
    """If `graph` is a sample of the candidates, `counts` are the `score_counts` of them all."""
    counts = score_counts(graph.height, heights) if counts is None else counts
    scale = max(1, counts.sum() / max(len(graph.pairs), 1))
    shows_fields = len(nodes.parties) > 1 and not has_one_segment(nodes.study)
    return Observed(
        scores=Histogram(low=_lowest(heights), counts=counts.tolist()),
        agreement=_agreement(nodes, graph, heights.cut, scale) if shows_fields else [],
        below_floor=_below_floor(nodes, graph, heights),
    )


def score_counts(height: Floats, heights: Heights) -> Integers:
    return np.histogram(height, _BINS, (_lowest(heights), 1))[0]


def _lowest(heights: Heights) -> float:
    return 0.5 if heights.unit == "dice" and heights.floor >= 0.5 else 0.0


def _below_floor(nodes: Nodes, graph: Graph, heights: Heights) -> float:
    """Next to none below a floor in probability, and perhaps most below one in Dice."""
    if heights.unit == "probability":
        return 0.0
    some = slice(None, None, len(graph.pairs) // _PAIRS_COMPARED + 1)
    true = heights.scorer.score(nodes, graph.pairs[some]).probability
    above = graph.height[some] >= heights.floor
    return float(true[~above].sum() / max(true[above].sum(), 1))


def _agreement(nodes: Nodes, graph: Graph, cut: float, scale: float) -> list[Agreement]:
    chosen, stratum, stands_for = _sample(nodes, graph)
    pairs, count = graph.pairs[chosen], len(nodes.parties)
    levels, _ = compare(nodes.study, nodes.words, pairs.left, pairs.right)
    shown = _otherwise_match(nodes.study, levels, graph.height[chosen] >= cut)
    seen, equal = (
        np.stack([np.bincount(stratum[field], minlength=count**2) for field in flags.T], axis=1)
        for flags in (shown, shown & (levels == EQUAL))
    )
    share = (equal / np.maximum(seen, 1)).round(2)
    differing = ((seen - equal) * scale * stands_for[:, None]).reshape(count, count, -1)
    found = []
    by_name = sorted(range(count), key=lambda index: nodes.parties[index].name)
    fields, sizes = np.array(list(nodes.study.kinds)), nodes.sizes
    for a, b in itertools.combinations(by_name, 2):
        cell = min(a, b) * count + max(a, b)
        known = seen[cell] >= 2 * LEAST_COUNT
        odd = differing[min(a, b), max(a, b)] > _explicable(nodes.study, sizes, differing, a, b)
        found.append(
            Agreement(
                parties=(nodes.parties[a].name, nodes.parties[b].name),
                equal={name: share[cell, i] if known[i] else None for i, name in enumerate(fields)},
                suspect=fields[known & odd & (share[cell] < _ALMOST_NEVER)].tolist(),
            )
        )
    return found


def _sample(nodes: Nodes, graph: Graph) -> tuple[Integers, Integers, Floats]:
    """Some candidates of each two parties, their strata, and how many one stands for in each."""
    step, count = len(graph.pairs) // _PAIRS_SEEN + 1, len(nodes.parties)
    pairs = graph.pairs[::step]
    stratum = strata(nodes.party[pairs.left], nodes.party[pairs.right], count)
    total = np.bincount(stratum, minlength=count**2)
    each = _PAIRS_COMPARED / max(int(np.count_nonzero(total)), 1)
    chance = np.minimum(1, each / np.maximum(total, 1))
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(pairs)) < chance[stratum])
    return chosen * step, stratum[chosen], step / chance


def _otherwise_match(study: Study, levels: Levels, linked: Flags) -> Flags:
    """Shape (pairs, fields): whether the field shows, in a pair that matches on the others.

    Links alone would not do, because a misread field is just what keeps pairs from being linked.
    """

    def among_others(flags: Flags) -> Integers:
        others: Integers = flags.sum(axis=1, keepdims=True) - flags
        return others

    kinds = np.array(list(study.kinds.values()))
    known, differs = levels != UNKNOWN, levels > NEAR
    alike = (
        (among_others(known & ~differs & ~np.isin(kinds, (Kind.SEX, Kind.REGION))) >= 2)
        & (among_others(differs) <= 1)
        & (among_others(differs & np.isin(kinds, PERSONAL)) == 0)
    )
    shown: Flags = known & (alike | linked[:, None])
    return shown


def _explicable(study: Study, sizes: Floats, differing: Floats, a: int, b: int) -> Floats:
    """By field: how many such pairs across two parties could be relatives and namesakes."""
    # The lower rate within a party, because a misread field may differ between its duplicates too.
    rate = np.minimum(*((differing[i, i] + 1) / max(sizes[i] ** 2 / 2, 1) for i in (a, b)))
    personal = np.isin(list(study.kinds.values()), (*PERSONAL, Kind.SEX))
    explicable: Floats = 3 * rate * sizes[a] * sizes[b]
    explicable += personal * _MOST_KIN * min(sizes[a], sizes[b])
    return explicable
