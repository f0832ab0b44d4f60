"""From scored candidates to a dendrogram of rows."""

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_linker.clustering.agglomeration import agglomerate
from bloomlink_linker.clustering.dendrogram import Dendrogram, components
from bloomlink_linker.model.priors import KEYLESS_WEIGHT
from bloomlink_linker.model.scorer import Graph, Scorer
from bloomlink_linker.options import Method
from bloomlink_linker.records.nodes import Nodes, Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import pack, unpack, within_blocks

_LARGEST_COMPLETED = 64
"""A larger component is clustered on its candidates alone, so that the work stays linear."""


def cluster_rows(scorer: Scorer, graph: Graph, rows: Rows, exclusive: Flags) -> Dendrogram:
    return merges_of_rows(scorer, cluster_nodes(scorer, graph, exclusive), rows)


def cluster_nodes(scorer: Scorer, graph: Graph, exclusive: Flags) -> Dendrogram:
    """`exclusive` marks the parties of which no cluster may hold two nodes."""
    count, method = len(scorer.nodes), scorer.options.method
    strong = graph.pairs[graph.score >= scorer.floor]
    component = components(count, strong.left, strong.right)
    graph = graph[np.equal(*graph.pairs.sides(component))]
    if method is not Method.SINGLE:
        graph += scorer.score(_other_pairs(component, graph.pairs))
    # Sharing no key is a hint, too weak for complete linkage to give it a veto.
    graph = graph[graph.weight > (KEYLESS_WEIGHT if method is Method.COMPLETE else 1e-9)]
    return agglomerate(
        count,
        graph.pairs.left,
        graph.pairs.right,
        graph.score,
        method,
        weight=graph.weight,
        exclusive=scorer.nodes.holders & (exclusive @ (1 << np.arange(len(exclusive)))),
        floor=scorer.floor,
        absent=scorer.comparator.absent_weight,
    )


def free_of_duplicates(nodes: Nodes, links: Pairs) -> Flags:
    """The parties that say so, and those that have no copies and no link between two nodes."""
    holders, copied = nodes.holders, nodes.copied().left
    copied = copied[np.bitwise_count(holders[copied]) < nodes.copies[copied]]
    repeating = np.bitwise_or.reduce(
        np.append(holders[copied], np.bitwise_and(*links.sides(holders)))
    )
    free: Flags = (repeating >> np.arange(len(nodes.parties)) & 1 == 0) | nodes.declared_unique
    return free


def merges_of_rows(scorer: Scorer, of_nodes: Dendrogram, rows: Rows) -> Dendrogram:
    """The merges between nodes, and those of each node with its copies."""
    copies = rows.repeats()
    copies = copies[~scorer.nodes.declared_unique[scorer.nodes.party[rows.node[copies]]]]
    node = rows.node[copies]
    distinct, which = np.unique(node, return_inverse=True)
    height = np.append(scorer.score(Pairs(distinct, distinct)).score[which], of_nodes.height)
    left = rows.first[np.append(node, of_nodes.left)]
    right = np.append(copies, rows.first[of_nodes.right])
    order = np.argsort(-height, kind="stable")[: np.count_nonzero(height >= scorer.floor)]
    return Dendrogram(len(rows.node), left[order], right[order], height[order])


def merge_confidence(scorer: Scorer, dendrogram: Dendrogram, node: Indexes) -> Floats:
    """The probability that each merge is right, given each row's node."""
    if scorer.unit == "probability":
        return dendrogram.height
    return scorer.judge(Pairs(node[dendrogram.left], node[dendrogram.right]))[0]


def _other_pairs(component: Indexes, known: Pairs) -> Pairs:
    """The pairs within small components that are not among the `known`."""
    size = np.bincount(component)
    edges = np.bincount(component[known.left], minlength=len(size))
    lacking = (edges < size * (size - 1) // 2) & (size <= _LARGEST_COMPLETED)
    members = np.flatnonzero(lacking[component])
    members = members[np.argsort(component[members], kind="stable")]
    every = within_blocks(members, component[members], _LARGEST_COMPLETED - 1)
    known = known[lacking[component[known.left]]]
    return Pairs(*unpack(np.setdiff1d(every, pack(known.left, known.right), assume_unique=True)))
