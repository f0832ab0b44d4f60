"""The linker's whole job with no I/O: search, fit, score and cluster."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes
from bloomlink_common.runtime import progress
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.clustering.graph import Graph, cluster
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.model import Pairs, fit
from bloomlink_linker.model.heights import Heights
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, Rows, as_nodes
from bloomlink_linker.records.parties import Party, Records
from bloomlink_linker.search import Candidates, candidates
from bloomlink_linker.summary import PartyRun, Run, SearchRun
from bloomlink_linker.summary.diagnostics import observe
from bloomlink_linker.summary.run import Observed


def link(records: Records, options: Options) -> Linkage:
    seconds: dict[str, float] = {}
    with as_nodes(records, options.threads) as (nodes, rows):
        with stage("search", "Searching", seconds):
            found = _search(nodes, options)
        with stage("score", "Scoring", seconds):
            pairs = Pairs(found.left, found.right)
            heights = learn_heights(nodes, pairs, options)
            graph = Graph(pairs, *heights.of(nodes, pairs))
        with stage("cluster", "Clustering", seconds):
            exclusive = free_of_duplicates(nodes, graph, heights)
            of_nodes = cluster(nodes, graph, heights, options.method, exclusive)
            dendrogram = merges_of_rows(of_nodes, nodes, rows, heights)
            confidence = merge_confidence(dendrogram, nodes, rows, heights)
        observed = observe(nodes, graph, heights)
    search = SearchRun(
        method=options.search,
        candidates=len(pairs),
        compared=found.compared,
        trees=found.trees,
        recall=found.recall,
    )
    empty = records.party[rows.node < 0]
    parties = party_runs(records.parties, records.party, empty, nodes, exclusive)
    run = describe_run(nodes, options, heights, observed, parties, search, seconds)
    compared = pairs.left, pairs.right, rows.node
    searched = rows, found.floors
    return Linkage(dendrogram, confidence, records.party, heights.cut, run, compared, searched)


def describe_run(
    nodes: Nodes,
    options: Options,
    heights: Heights,
    observed: Observed,
    parties: list[PartyRun],
    search: SearchRun,
    seconds: dict[str, float],
) -> Run:
    return Run(
        scheme=nodes.study.scheme,
        method=options.method,
        unit=heights.unit,
        floor=heights.floor,
        first_cut=heights.cut,
        observed=observed,
        parties=parties,
        search=search,
        unseen=heights.scorer.unseen,
        seconds=seconds,
    )


@contextmanager
def stage(name: str, description: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    with progress.bar(description):
        yield
    seconds[name] = time.perf_counter() - start


def _search(nodes: Nodes, options: Options) -> Candidates:
    def wanted(left: Indexes, right: Indexes, probe_left: Indexes, probe_right: Indexes) -> Flags:
        heights = learn_heights(nodes, Pairs(left, right), options)
        return heights.of(nodes, Pairs(probe_left, probe_right))[0] >= heights.cut

    plan = search_plan(nodes.study, len(nodes.party), options.threshold)
    return candidates(nodes.words, nodes.party, plan, options, wanted)


def learn_heights(nodes: Nodes, pairs: Pairs, options: Options) -> Heights:
    scorer = fit(nodes, pairs + copied_pairs(nodes))
    return Heights.chosen(nodes, scorer, options.threshold, options.threads)


def copied_pairs(nodes: Nodes) -> Pairs:
    copied = np.flatnonzero(nodes.copies > 1).astype(np.int32)
    return Pairs(copied, copied)


def free_of_duplicates(nodes: Nodes, graph: Graph, heights: Heights) -> Flags:
    """The parties that say so, and those in which no two rows would be linked directly."""
    linked = graph.pairs[graph.height >= heights.cut] + copied_pairs(nodes)
    own = nodes.party[linked.left]
    repeats = np.bincount(own[own == nodes.party[linked.right]], minlength=len(nodes.parties))
    free: Flags = (repeats == 0) | [party.no_duplicates for party in nodes.parties]
    return free


def merges_of_rows(of_nodes: Dendrogram, nodes: Nodes, rows: Rows, heights: Heights) -> Dendrogram:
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


def merge_confidence(dendrogram: Dendrogram, nodes: Nodes, rows: Rows, heights: Heights) -> Floats:
    if heights.unit == "probability":
        return dendrogram.height
    merged = Pairs(rows.node[dendrogram.left], rows.node[dendrogram.right])
    return heights.scorer.score(nodes, merged).probability


def party_runs(
    parties: Sequence[Party], of_rows: Bytes, of_empty_rows: Bytes, nodes: Nodes, exclusive: Flags
) -> list[PartyRun]:
    """The parties in the order given, from the party of each row and of each empty row."""
    alone = {party.name for party, flag in zip(nodes.parties, exclusive, strict=True) if flag}
    sizes, empty = (np.bincount(rows, minlength=len(parties)) for rows in (of_rows, of_empty_rows))
    return [
        PartyRun(
            name=party.name,
            rows=int(sizes[index]),
            empty_rows=int(empty[index]),
            no_duplicates=party.name in alone,
        )
        for index, party in enumerate(parties)
    ]
