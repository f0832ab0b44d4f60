"""The linker's whole job with no I/O: search, fit, score and cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bloomlink_common import progress
from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.linkage import Linkage
from bloomlink_linker.merging import Graph, cluster
from bloomlink_linker.nodes import Nodes, Rows, as_nodes
from bloomlink_linker.options import Options
from bloomlink_linker.planning import search_plan
from bloomlink_linker.records import Records
from bloomlink_linker.scoring import Pairs, fit
from bloomlink_linker.scoring.heights import Heights
from bloomlink_linker.search import Candidates, candidates
from bloomlink_linker.summary import PartyRun, Run, SearchRun
from bloomlink_linker.summary.observing import observe


def link(records: Records, options: Options) -> Linkage:
    seconds: dict[str, float] = {}
    with as_nodes(records) as (nodes, rows):
        with _stage("search", "Searching", seconds):
            found = _search(nodes, options)
        with _stage("score", "Scoring", seconds):
            pairs = Pairs(found.left, found.right)
            heights = _learn(nodes, pairs, options)
            graph = Graph(pairs, *heights.of(nodes, pairs))
        with _stage("cluster", "Clustering", seconds):
            exclusive = _free_of_duplicates(nodes, graph, heights)
            of_nodes = cluster(nodes, graph, heights, options.method, exclusive)
            dendrogram = _of_rows(of_nodes, nodes, rows, heights)
            confidence = _confidence(dendrogram, nodes, rows, heights)
        observed = observe(nodes, graph, heights)
    alone = {party.name for party, flag in zip(nodes.parties, exclusive, strict=True) if flag}
    run = Run(
        scheme=records.study.scheme,
        method=options.method,
        unit=heights.unit,
        floor=heights.floor,
        first_cut=heights.cut,
        observed=observed,
        parties=_parties(records, rows, alone),
        search=SearchRun(
            method=options.search,
            candidates=len(pairs),
            compared=found.compared,
            trees=found.trees,
            recall=found.recall,
        ),
        unseen=heights.scorer.unseen,
        seconds=seconds,
    )
    return Linkage(dendrogram, confidence, records.party, heights.cut, run)


@contextmanager
def _stage(name: str, description: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    with progress.bar(description):
        yield
    seconds[name] = time.perf_counter() - start


def _search(nodes: Nodes, options: Options) -> Candidates:
    def wanted(left: Indexes, right: Indexes, probe_left: Indexes, probe_right: Indexes) -> Flags:
        heights = _learn(nodes, Pairs(left, right), options)
        return heights.of(nodes, Pairs(probe_left, probe_right))[0] >= heights.cut

    plan = search_plan(nodes.study, len(nodes.party), options.threshold)
    return candidates(nodes.words, nodes.party, plan, options, wanted)


def _learn(nodes: Nodes, pairs: Pairs, options: Options) -> Heights:
    scorer = fit(nodes, pairs + _copied(nodes))
    return Heights.chosen(nodes, scorer, options.threshold, options.threads)


def _copied(nodes: Nodes) -> Pairs:
    copied = np.flatnonzero(nodes.copies > 1).astype(np.int32)
    return Pairs(copied, copied)


def _free_of_duplicates(nodes: Nodes, graph: Graph, heights: Heights) -> Flags:
    """The parties that say so, and those in which no two rows would be linked directly."""
    linked = graph.pairs[graph.height >= heights.cut] + _copied(nodes)
    own = nodes.party[linked.left]
    repeats = np.bincount(own[own == nodes.party[linked.right]], minlength=len(nodes.parties))
    free: Flags = (repeats == 0) | [party.no_duplicates for party in nodes.parties]
    return free


def _of_rows(of_nodes: Dendrogram, nodes: Nodes, rows: Rows, heights: Heights) -> Dendrogram:
    """The merges between nodes, and those of each node with its copies."""
    copies = np.flatnonzero(rows.node >= 0).astype(np.int32)
    copies = copies[rows.first[rows.node[copies]] != copies]
    declared = np.array([party.no_duplicates for party in nodes.parties])
    copies = copies[~declared[nodes.party[rows.node[copies]]]]
    node = rows.node[copies]
    height = np.append(heights.of(nodes, Pairs(node, node))[0], of_nodes.height)
    left = rows.first[np.append(node, of_nodes.left)]
    right = np.append(copies, rows.first[of_nodes.right])
    order = np.argsort(-height, kind="stable")[: np.count_nonzero(height >= heights.floor)]
    return Dendrogram(len(rows.node), left[order], right[order], height[order])


def _confidence(dendrogram: Dendrogram, nodes: Nodes, rows: Rows, heights: Heights) -> Floats:
    if heights.unit == "probability":
        return dendrogram.height
    merged = Pairs(rows.node[dendrogram.left], rows.node[dendrogram.right])
    return heights.scorer.score(nodes, merged).probability


def _parties(records: Records, rows: Rows, alone: set[str]) -> list[PartyRun]:
    count = len(records.parties)
    sizes = np.bincount(records.party, minlength=count)
    empty = np.bincount(records.party[rows.node < 0], minlength=count)
    return [
        PartyRun(
            name=party.name,
            rows=int(sizes[index]),
            empty_rows=int(empty[index]),
            no_duplicates=party.name in alone,
        )
        for index, party in enumerate(records.parties)
    ]
