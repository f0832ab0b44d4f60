"""Candidates as the holdings keep them: between slots, and with what the model needs of each."""

import numpy as np

from bloomlink_common.arrays import Flags, Integers
from bloomlink_linker.engines.standing.candidates import pack_slots
from bloomlink_linker.engines.standing.model import cells_of
from bloomlink_linker.engines.standing.slots import EDGE, Edges, Holdings
from bloomlink_linker.records.nodes import Nodes, Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Records
from bloomlink_linker.search.pairs import unpack


def edges_of(held: Holdings, records: Records, slots: Integers, rows: Rows, pairs: Pairs) -> Edges:
    """For the `records` of some slots: pairs of nodes, and each node's row with its copies."""
    copies = rows.repeats()
    copied = rows.node[copies]
    both = pairs + Pairs(copied, copied)
    left, right = rows.first[both.left], np.append(rows.first[pairs.right], copies)
    edges = np.zeros(len(both), EDGE)
    edges["pair"] = pack_slots(slots, left, right)
    edges["copy"][len(pairs) :] = True
    if not records.study.scheme.has_one_filter:
        nodes = nodes_of(records, rows)
        edges["weight"] = nodes.row_pairs(both)
        edges["weight"][len(pairs) :] /= nodes.copies[copied] - 1
        edges["cell"] = cells_of(held, records, left, right)
    return edges


def nodes_of(records: Records, rows: Rows) -> Nodes:
    return Nodes.of(records.parties, records.party[rows.first], rows.copies())


def among(chosen: Flags, edges: Edges) -> Flags:
    """Whether both slots of each edge are chosen."""
    left, right = unpack(edges["pair"])
    both: Flags = chosen[left] & chosen[right]
    return both
