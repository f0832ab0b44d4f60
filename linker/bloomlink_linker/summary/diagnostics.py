"""What the report needs from the filters, gathered while the linker still has them."""

import itertools
from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Integers
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.model.field_model import FieldModel
from bloomlink_linker.model.scorer import Graph, Scorer
from bloomlink_linker.summary.run import Agreement, Histogram, Observed

_BINS = 20
_PAIRS_COMPARED = 1 << 16
_VITAL = (Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE)


def observe(scorer: Scorer, graph: Graph, counts: Integers | None = None) -> Observed:
    """If `graph` is a sample of the candidates, `counts` are the `score_counts` of them all."""
    counts = score_counts(scorer, graph) if counts is None else counts
    observed = Observed(
        scores=Histogram(low=_lowest(scorer), counts=counts.tolist()),
        below_floor=_below_floor(scorer, graph, counts.sum()),
    )
    if isinstance(model := scorer.model, FieldModel):
        fields, parties = model.mixture.fields, scorer.nodes.parties
        observed.agreement = _agreement(scorer, model)
        observed.vital = [
            name for name, kind in zip(fields.names, fields.kinds, strict=True) if kind in _VITAL
        ]
        if model.coverage:
            observed.keyless = model.coverage.keyless / (1 + model.coverage.keyless)
            stratum, field = model.coverage.weakest
            one, other = sorted(parties[index].name for index in divmod(stratum, len(parties)))
            observed.weakest = one, other, field
    return observed


def score_counts(scorer: Scorer, graph: Graph) -> Integers:
    return np.histogram(graph.score, _BINS, (_lowest(scorer), 1))[0]


def _lowest(scorer: Scorer) -> float:
    return 0.5 if scorer.unit == "dice" and scorer.floor >= 0.5 else 0.0


def _below_floor(scorer: Scorer, graph: Graph, candidates: int) -> float:
    """Few below a floor in probability, and perhaps most below one in Dice.

    A party that is kept apart has its cut for a floor. A repeat that it leaves unjoined also
    loses that row's links to the other parties.
    """
    nodes, step = scorer.nodes, len(graph.pairs) // _PAIRS_COMPARED + 1
    some = graph[np.arange(0, len(graph.pairs), step)]
    own = np.equal(*some.pairs.sides(nodes.party)) & bool(scorer.own)
    true = replace(scorer, own=()).judge(some.pairs)[0] * nodes.row_pairs(some.pairs)
    above = some.score >= np.where(own, scorer.cut, scorer.floor)
    links_a_row = 2 * true[~own].sum() * candidates / max(len(true) * nodes.sizes.sum(), 1)
    return float(true @ (~above * (1 + own * links_a_row)) / max(true @ above, 1))


def _agreement(scorer: Scorer, model: FieldModel) -> list[Agreement]:
    parties, found = scorer.nodes.parties, model.mixture.agreement
    names, tables = np.array(model.mixture.fields.names), []
    for a, b in itertools.combinations(
        sorted(range(len(parties)), key=lambda i: parties[i].name), 2
    ):
        stratum = min(a, b) * len(parties) + max(a, b)
        shares = [None if np.isnan(share) else round(share, 2) for share in found.equal[stratum]]
        tables.append(
            Agreement(
                parties=(parties[a].name, parties[b].name),
                equal=dict(zip(names, shares, strict=True)),
                suspect=names[found.suspect[stratum]].tolist(),
            )
        )
    return tables
