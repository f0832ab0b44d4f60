"""From scored candidates to a dendrogram of rows."""

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_linker.clustering.agglomeration import agglomerate
from bloomlink_linker.clustering.dendrogram import Dendrogram, components
from bloomlink_linker.model.priors import KEYLESS_WEIGHT
from bloomlink_linker.model.scorer import Graph, Scorer
from bloomlink_linker.options import Method
from bloomlink_linker.records.nodes import Nodes, Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import pack, unpack, within_blocks

_SETTLED, _SETTLED_WEIGHT = 2.0, 1e18
"""Added to a score, and its weight, so that the merge comes before any other."""
_LARGEST_COMPLETED = 64
"""A larger component is clustered on its candidates alone, so that the work stays linear."""


def cluster_rows(scorer: Scorer, graph: Graph, rows: Rows, exclusive: Flags) -> Dendrogram:
    return merges_of_rows(scorer, cluster_nodes(scorer, graph, exclusive), rows)


def cluster_nodes(scorer: Scorer, graph: Graph, exclusive: Flags) -> Dendrogram:
    """`exclusive` marks the parties of which no cluster may hold two nodes.

    Where parties are kept apart, each is first clustered by its own pairs alone, and a cluster then
    takes at most one such person from each. So nothing at another party decides which of an owner's
    rows share an ID.
    """
    holders = scorer.nodes.holders
    if not scorer.own:
        return _agglomerate(scorer, graph, holders & _mask(exclusive))
    within = np.equal(*graph.pairs.sides(scorer.nodes.party))
    own = _agglomerate(scorer, graph[within], holders & _mask(scorer.nodes.declared_unique))
    kept = own.height >= scorer.cut
    people, height = Pairs(own.left[kept], own.right[kept]), own.height[kept]
    # Each person's merges come first, and only one of its nodes bears its party's bit.
    masks, firsts = np.zeros_like(holders), np.unique(own.cut(scorer.cut), return_index=True)[1]
    masks[firsts] = holders[firsts]
    settled = Graph(people, _SETTLED + height, np.full(len(height), _SETTLED_WEIGHT))
    tree = _agglomerate(scorer, settled + graph[~within], masks, across=True)
    across = slice(len(height), None)
    pairs, height = (
        people + Pairs(tree.left[across], tree.right[across]),
        np.append(height, tree.height[across]),
    )
    order = np.argsort(-height, kind="stable")
    return Dendrogram(tree.count, pairs.left[order], pairs.right[order], height[order])


def _mask(parties: Flags) -> int:
    return int(parties @ (1 << np.arange(len(parties))))


def _agglomerate(scorer: Scorer, graph: Graph, masks: Integers, across: bool = False) -> Dendrogram:
    """With `across`, no further pair within a party is scored."""
    count, method = len(scorer.nodes), scorer.options.method
    strong = graph.pairs[graph.score >= scorer.floor]
    component = components(count, strong.left, strong.right)
    graph = graph[np.equal(*graph.pairs.sides(component))]
    if method is not Method.SINGLE:
        others = _other_pairs(component, graph.pairs)
        graph += scorer.score(
            others[np.not_equal(*others.sides(scorer.nodes.party))] if across else others
        )
    # Sharing no key is a hint, too weak for complete linkage to give it a veto.
    graph = graph[graph.weight > (KEYLESS_WEIGHT if method is Method.COMPLETE else 1e-9)]
    return agglomerate(
        count,
        graph.pairs.left,
        graph.pairs.right,
        graph.score,
        method,
        weight=graph.weight,
        exclusive=masks,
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
