"""From scored candidates to a dendrogram of nodes."""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.clustering import Dendrogram, agglomerate, components
from bloomlink_linker.model import Pairs
from bloomlink_linker.model.by_field import KEYLESS_WEIGHT
from bloomlink_linker.model.heights import Heights
from bloomlink_linker.options import Method
from bloomlink_linker.records.nodes import Nodes
from bloomlink_linker.search.pairs import pack, unpack, within_blocks

_LARGEST_COMPLETED = 64
"""A larger component is clustered on its candidates alone, so that the work stays linear."""
_ABSENT = 0.3
"""Plain filters compare every pair, so too few candidates between two clusters keep them apart."""


@dataclass(frozen=True)
class Graph:
    """Pairs in ascending order, with their heights and their weights in an average."""

    pairs: Pairs
    height: Floats
    weight: Floats


def cluster(
    nodes: Nodes, graph: Graph, heights: Heights, method: Method, exclusive: Flags
) -> Dendrogram:
    """`exclusive` marks the parties of which no cluster may hold two nodes."""
    count = len(nodes.party)
    strong = graph.pairs[graph.height >= heights.floor]
    component = components(count, strong.left, strong.right)
    inside = component[graph.pairs.left] == component[graph.pairs.right]
    pairs, height, weight = graph.pairs[inside], graph.height[inside], graph.weight[inside]
    if method is not Method.SINGLE:
        others = _other_pairs(component, pairs)
        more_height, more_weight = heights.of(nodes, others)
        pairs += others
        height, weight = np.append(height, more_height), np.append(weight, more_weight)
    # Sharing no key is a hint, too weak for complete linkage to give it a veto.
    known = weight > KEYLESS_WEIGHT if method is Method.COMPLETE else weight >= 1e-9
    masks = np.where(exclusive, 1 << np.arange(len(exclusive)), 0)[nodes.party]
    return agglomerate(
        count,
        pairs.left[known],
        pairs.right[known],
        height[known],
        method,
        weight=weight[known],
        exclusive=masks,
        floor=heights.floor,
        absent=0 if nodes.study.scheme is Scheme.DIFFUSED else _ABSENT,
    )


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
