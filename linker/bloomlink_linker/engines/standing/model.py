"""The field scorer, learnt again in every run from a tally of the candidates, with no filter.

A stored scorer would not do: one common pattern that drifts across the cut moves many clusters.
"""

from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes, Integers
from bloomlink_common.study.agreement import UNKNOWN
from bloomlink_common.study.schema import Study
from bloomlink_linker.clustering.graph import Graph
from bloomlink_linker.comparison.filters import compare
from bloomlink_linker.engines.standing.candidates import parties_of
from bloomlink_linker.engines.standing.slots import Edges, Holdings
from bloomlink_linker.linkage.pipeline import free_of_duplicates
from bloomlink_linker.model import Pairs
from bloomlink_linker.model.by_field import FieldScorer, learn_fields
from bloomlink_linker.model.fellegi_sunter import Cells, strata
from bloomlink_linker.model.heights import Heights
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, party_order
from bloomlink_linker.records.parties import Records

_DRIFT = 0.008
"""How far a height may move, in log odds at the cut, before its component is clustered again."""


@dataclass(frozen=True)
class Model:
    heights: Heights
    roster: Nodes
    """One node for each party, in the order that a fresh run would have them in."""
    rank: Bytes
    """Each party's place in that order."""
    exclusive: Flags
    cell_heights: Floats

    def known_as(self, nodes: Nodes, party: Bytes) -> Nodes:
        """The nodes with their parties, given by roster, numbered as the scorer has them."""
        return replace(nodes, parties=self.roster.parties, party=self.rank[party])

    def moved(self, edges: Edges, averaged: Flags, cut: float) -> Flags:
        """The edges that this model scores unlike the one that last clustered them.

        Only where a height is `averaged` with others can a small move change a cluster.
        """
        old, new = edges["height"], self.cell_heights[edges["cell"]]
        moved: Flags = averaged & (np.abs(new - old) > _DRIFT * cut * (1 - cut))
        for level in (cut, self.heights.floor):
            moved |= (new >= level) != (old >= level)
        return moved

    def stamp(self, edges: Edges, chosen: Flags | slice) -> None:
        """Note that some edges have been clustered under this model."""
        edges["height"][chosen] = height = self.cell_heights[edges["cell"][chosen]]
        edges["strong"][chosen] = edges["copy"][chosen] | (height >= self.heights.floor)


def learn_model(held: Holdings, study: Study, options: Options) -> Model:
    ledger, parties = held.ledger, parties_of(held)
    order = party_order(parties, np.array(ledger.digest_sums, np.uint64))
    rank, each = np.argsort(order).astype(np.uint8), np.arange(len(order), dtype=np.uint8)
    ones = np.ones(len(order), np.int64)
    roster = Nodes(study, tuple(parties[i] for i in order), np.empty((0, 0), np.uint64), each, ones)
    sizes = np.maximum(held.rows() - ledger.uncounted_rows, 0)[order].astype(np.float64)

    levels, left, right = held.cells[:, 2:], rank[held.cells[:, 0]], rank[held.cells[:, 1]]
    weight = np.bincount(held.edges["cell"], held.edges["weight"], len(levels))
    seen = (levels != UNKNOWN).any(axis=1)
    used = seen & (weight > 0)
    stratum = strata(left, right, len(order))
    mixture = learn_fields(study, sizes, levels[used], stratum[used], weight[used].round(6))
    heights = Heights.chosen(roster, FieldScorer(mixture, 0), options.threshold, options.threads)
    height = mixture.probability(levels, left, right) * seen

    copied = np.bincount(held.edges["cell"][held.edges["copy"]], minlength=len(levels)) > 0
    between = Pairs(left.astype(np.int32), right.astype(np.int32))
    graph = Graph(between, np.where(copied, 1, height * used), np.ones(len(height)))
    return Model(heights, roster, rank, free_of_duplicates(roster, graph, heights), height)


def cells_of(held: Holdings, records: Records, left: Indexes, right: Indexes) -> Integers:
    """The cell of each pair of rows. New cells are added, and all are numbered again."""
    levels, _ = compare(records.study, records.words, left, right)
    sides = np.sort(np.stack([records.party[left], records.party[right]], axis=1), axis=1)
    table = np.concatenate([held.cells, np.hstack([sides.astype(np.int8), levels])])
    cells = Cells.of(table[:, 2:], strata(table[:, 0], table[:, 1], len(records.parties)))
    known = len(held.cells)
    held.edges["cell"] = cells.member[held.edges["cell"]]
    sides = np.stack(np.divmod(cells.stratum, len(records.parties)), axis=1)
    held.cells = np.hstack([sides.astype(np.int8), cells.patterns])
    return cells.member[known:]
