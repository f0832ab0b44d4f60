"""What the report needs from the filters, gathered while the linker still has them."""

import itertools

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels
from bloomlink_common.pages.counts import LEAST_COUNT
from bloomlink_common.study.agreement import EQUAL, NEAR, UNKNOWN
from bloomlink_common.study.vocabulary import PERSONAL, Kind
from bloomlink_linker.comparison import Comparator
from bloomlink_linker.model.scorer import Graph, Scorer
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.summary.run import Agreement, Histogram, Observed

_BINS = 20
_PAIRS_SEEN, _PAIRS_COMPARED = 1 << 20, 1 << 16
_ALMOST_NEVER = 0.2
"""Dates with day and month swapped are still equal in about a tenth of pairs."""
_MOST_KIN = 0.03
"""Twins differ in the given name alone and juniors in the birth date, but few people are either."""


def observe(scorer: Scorer, graph: Graph, counts: Integers | None = None) -> Observed:
    """If `graph` is a sample of the candidates, `counts` are the `score_counts` of them all."""
    counts = score_counts(scorer, graph) if counts is None else counts
    scale = max(1, counts.sum() / max(len(graph.pairs), 1))
    return Observed(
        scores=Histogram(low=_lowest(scorer), counts=counts.tolist()),
        agreement=_agreement(scorer, graph, scale),
        below_floor=_below_floor(scorer, graph),
    )


def score_counts(scorer: Scorer, graph: Graph) -> Integers:
    return np.histogram(graph.score, _BINS, (_lowest(scorer), 1))[0]


def _lowest(scorer: Scorer) -> float:
    return 0.5 if scorer.unit == "dice" and scorer.floor >= 0.5 else 0.0


def _below_floor(scorer: Scorer, graph: Graph) -> float:
    """Next to none below a floor in probability, and perhaps most below one in Dice."""
    if scorer.unit == "probability":
        return 0.0
    some = graph[np.arange(0, len(graph.pairs), len(graph.pairs) // _PAIRS_COMPARED + 1)]
    true, above = scorer.judge(some.pairs)[0], some.score >= scorer.floor
    return float(true[~above].sum() / max(true[above].sum(), 1))


def _agreement(scorer: Scorer, graph: Graph, scale: float) -> list[Agreement]:
    nodes, comparator = scorer.nodes, scorer.comparator
    if len(nodes.parties) == 1 or not isinstance(comparator, Comparator):
        return []
    chosen, stratum, stands_for = _sample(nodes, graph)
    pairs, count = graph.pairs[chosen], len(nodes.parties)
    levels, kinds = comparator.compare(pairs).levels, comparator.fields.kinds
    shown = _otherwise_match(kinds, levels, graph.score[chosen] >= scorer.cut)
    seen, equal = (
        np.stack([np.bincount(stratum[field], minlength=count**2) for field in flags.T], axis=1)
        for flags in (shown, shown & (levels == EQUAL))
    )
    share = (equal / np.maximum(seen, 1)).round(2)
    differing = ((seen - equal) * scale * stands_for[:, None]).reshape(count, count, -1)
    found = []
    by_name = sorted(range(count), key=lambda index: nodes.parties[index].name)
    fields, sizes = np.array(comparator.fields.names), nodes.sizes
    for a, b in itertools.combinations(by_name, 2):
        cell = min(a, b) * count + max(a, b)
        known = seen[cell] >= 2 * LEAST_COUNT
        odd = differing[min(a, b), max(a, b)] > _explicable(kinds, sizes, differing, a, b)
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
    stratum = nodes.sampled_strata(pairs)
    total = np.bincount(stratum, minlength=count**2)
    each = _PAIRS_COMPARED / max(int(np.count_nonzero(total)), 1)
    chance = np.minimum(1, each / np.maximum(total, 1))
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(pairs)) < chance[stratum])
    return chosen * step, stratum[chosen], step / chance


def _otherwise_match(kinds: tuple[Kind, ...], levels: Levels, linked: Flags) -> Flags:
    """Shape (pairs, fields): whether the field shows, in a pair that matches on the others.

    Links alone would not do, because a misread field is just what keeps pairs from being linked.
    """

    def among_others(flags: Flags) -> Integers:
        others: Integers = flags.sum(axis=1, keepdims=True) - flags
        return others

    known, differs = levels != UNKNOWN, levels > NEAR
    alike = (
        (among_others(known & ~differs & ~np.isin(kinds, (Kind.SEX, Kind.REGION))) >= 2)
        & (among_others(differs) <= 1)
        & (among_others(differs & np.isin(kinds, PERSONAL)) == 0)
    )
    shown: Flags = known & (alike | linked[:, None])
    return shown


def _explicable(
    kinds: tuple[Kind, ...], sizes: Floats, differing: Floats, a: int, b: int
) -> Floats:
    """By field: how many such pairs across two parties could be relatives and namesakes."""
    # The lower rate within a party, because a misread field may differ between its duplicates too.
    rate = np.minimum(*((differing[i, i] + 1) / max(sizes[i] ** 2 / 2, 1) for i in (a, b)))
    personal = np.isin(kinds, (*PERSONAL, Kind.SEX))
    explicable: Floats = 3 * rate * sizes[a] * sizes[b]
    explicable += personal * _MOST_KIN * min(sizes[a], sizes[b])
    return explicable
