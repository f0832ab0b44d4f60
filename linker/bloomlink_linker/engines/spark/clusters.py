"""Clustering for each connected component. A task takes a batch of whole components."""

from functools import partial

import numpy as np

from bloomlink_common.arrays import Flags
from bloomlink_linker.clustering import components
from bloomlink_linker.clustering.graph import cluster_nodes
from bloomlink_linker.engines.spark.candidates import StoredCandidates
from bloomlink_linker.engines.spark.scores import Excerpt, graph_of, scorer_of
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.model.scorer import Graph
from bloomlink_linker.records.pairs import Pairs

_EDGE = np.dtype([("left", "i4"), ("right", "i4"), ("height", "f8"), ("weight", "f8")])


def cluster_components(tasks: Tasks, found: StoredCandidates, exclusive: Flags) -> None:
    """Write `merges-of-nodes-BATCH`, in as many batches as there are shards."""
    shards = found.shards
    tasks.once("Finding components", partial(_connect, found))
    tasks.each("Dealing the components", partial(_deal, found), range(len(shards)))
    tasks.each("Clustering", partial(_cluster, shards, exclusive), range(len(shards)))


def _connect(found: StoredCandidates) -> None:
    """It holds two numbers for each pair that could merge, and no weaker candidate."""
    shards, floor = found.shards, scorer_of(found.shards).floor
    graphs = (graph_of(found, shard) for shard in range(len(shards)))
    strong = [graph.pairs[graph.score >= floor] for graph in graphs]
    left = np.concatenate([pairs.left for pairs in strong])
    right = np.concatenate([pairs.right for pairs in strong])
    shards.folder.save("component", components(shards.count, left, right))


def _deal(found: StoredCandidates, shard: int) -> None:
    shards, graph = found.shards, graph_of(found, shard)
    component = shards.folder.mapped("component")
    own = component[graph.pairs.left]
    inside = np.flatnonzero(own == component[graph.pairs.right])
    edges = np.empty(len(inside), _EDGE)
    edges["left"], edges["right"] = graph.pairs.left[inside], graph.pairs.right[inside]
    edges["height"], edges["weight"] = graph.score[inside], graph.weight[inside]
    shards.folder.send(f"edges-{shard}", edges, own[inside] % len(shards), len(shards))


def _cluster(shards: Shards, exclusive: Flags, batch: int) -> None:
    folder = shards.folder
    edges = np.concatenate([folder.receive(f"edges-{n}", _EDGE, batch) for n in range(len(shards))])
    # The new numbers keep the nodes' order, so that ties fall as they would in the whole graph.
    chosen, ends = np.unique(np.stack([edges["left"], edges["right"]]), return_inverse=True)
    graph = Graph(Pairs(*ends.astype(np.int32)), edges["height"], edges["weight"])
    scorer = Excerpt.among(shards, chosen)
    dendrogram = cluster_nodes(scorer, graph, exclusive)
    merges = scorer.merges(dendrogram, folder.mapped("first")[chosen], chosen)
    folder.save(f"merges-of-nodes-{batch}", merges)
