"""The field scorer, learnt again in every run from a tally of the candidates, with no filter.

A stored scorer would not do: one common pattern that drifts across the cut moves many clusters.
"""

from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes, Integers, Words
from bloomlink_common.study.schema import Study
from bloomlink_linker.clustering.graph import free_of_duplicates
from bloomlink_linker.comparison import Comparator, Vectors, field_comparator
from bloomlink_linker.engines.standing.candidates import parties_of
from bloomlink_linker.engines.standing.slots import Edges, Holdings
from bloomlink_linker.model.expectation_maximisation import fit_fellegi_sunter
from bloomlink_linker.model.fellegi_sunter import Patterns
from bloomlink_linker.model.field_model import FieldModel
from bloomlink_linker.model.scorer import Scorer
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, party_order, strata
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Records

_DRIFT = 0.008
"""How far a height may move, in log odds at the cut, before its component is clustered again."""


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    """It has one node for each party, in the order that a fresh run would have them in."""
    rank: Bytes
    """Each party's place in that order."""
    exclusive: Flags
    cell_heights: Floats

    def moved(self, edges: Edges, averaged: Flags, cut: float) -> Flags:
        """The edges that this model scores unlike the one that last clustered them.

        Only where a height is `averaged` with others can a small move change a cluster.
        """
        old, new = edges["height"], self.cell_heights[edges["cell"]]
        moved: Flags = averaged & (np.abs(new - old) > _DRIFT * cut * (1 - cut))
        for level in (cut, self.scorer.floor):
            moved |= (new >= level) != (old >= level)
        return moved

    def stamp(self, edges: Edges, chosen: Flags | slice) -> None:
        """Note that some edges have been clustered under this model."""
        edges["height"][chosen] = height = self.cell_heights[edges["cell"][chosen]]
        edges["strong"][chosen] = edges["copy"][chosen] | (height >= self.scorer.floor)


def learn_model(held: Holdings, study: Study, options: Options) -> Model:
    ledger, parties = held.ledger, parties_of(held)
    order = party_order(parties, np.array(ledger.digest_sums, np.uint64))
    rank, each = np.argsort(order).astype(np.uint8), np.arange(len(order), dtype=np.uint8)
    sizes = np.maximum(held.rows() - ledger.uncounted_rows, 0)[order].astype(np.float64)
    roster = Nodes(tuple(parties[i] for i in order), each, np.ones(len(order), np.int64), sizes)
    comparator = comparator_of(held, study, held.chunks[0].words)
    between = Pairs(*rank[held.cells[:, :2].T].astype(np.int32))
    vectors = replace(
        Vectors.unknown(len(between), 0), levels=held.cells[:, 3:], rarity=held.cells[:, 2]
    )
    weight = np.bincount(held.edges["cell"], held.edges["weight"], len(between)).round(6)
    used = np.flatnonzero(weight)
    tally = vectors[used], roster.strata(between[used]), weight[used].astype(np.float64)
    model = FieldModel(fit_fellegi_sunter(comparator.fields, sizes, *tally))
    scorer = Scorer(roster, comparator, model, options, ())
    height = scorer.score(between, vectors).score
    copied = np.bincount(held.edges["cell"][held.edges["copy"]], minlength=len(between)) > 0
    exclusive = free_of_duplicates(roster, between[copied | (weight > 0) & (height >= scorer.cut)])
    return Model(scorer, rank, exclusive, height)


def cells_of(held: Holdings, records: Records, left: Indexes, right: Indexes) -> Integers:
    """The cell of each pair of rows. New cells are added, and all are numbered again."""
    vectors = comparator_of(held, records.study, records.words, records.variants).compare(
        Pairs(left, right)
    )
    sides = np.sort(np.stack([records.party[left], records.party[right]], axis=1), axis=1)
    new = np.column_stack([sides.astype(np.int8), vectors.rarity, vectors.levels])
    table, known = np.concatenate([held.cells, new]), len(held.cells)
    stratum = strata(table[:, 0], table[:, 1], len(records.parties))
    member = Patterns.of(table[:, 3:], stratum << 8 | table[:, 2].view(np.uint8)).member
    held.edges["cell"] = member[held.edges["cell"]]
    held.cells = np.empty((member.max(initial=-1) + 1, table.shape[1]), np.int8)
    held.cells[member] = table
    return member[known:]


def comparator_of(
    held: Holdings, study: Study, words: Words, variants: Indexes | None = None
) -> Comparator:
    """For some of the records, with the term frequencies of those that the last full run had."""
    return field_comparator(study, words, variants, held.chunks[0].words)
