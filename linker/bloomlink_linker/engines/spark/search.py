"""The whole search as stages, in the steps of `search.candidates`."""

from functools import partial

import numpy as np

from bloomlink_linker.engines.spark.candidates import StoredCandidates, gather
from bloomlink_linker.engines.spark.forest import SpreadForest
from bloomlink_linker.engines.spark.joins import join_shards
from bloomlink_linker.engines.spark.scans import StoredScan, probed, store_scan
from bloomlink_linker.engines.spark.scores import fitted, scorer_of
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import Search
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search import Plan, forest_search
from bloomlink_linker.search.pairs import PackedPairs, among, union, unpack
from bloomlink_linker.search.recall import Recall
from bloomlink_linker.summary import SearchRun


def search(tasks: Tasks, shards: Shards) -> tuple[StoredCandidates, SearchRun]:
    method = shards.options.search
    plan = search_plan(shards.study, shards.count, shards.options.threshold)
    sent = join_shards(tasks, shards, plan.joins)
    scans = [store_scan(tasks, shards, scan) for scan in plan.scans]
    if method is Search.FOREST and scans and shards.count > forest_search.EXACT_ROWS:
        forests, recall = _grow_forests(tasks, plan, scans, sent)
        sent = [*sent, "probe"]
    else:
        forests = [_search_once(tasks, scan) for scan in scans]
        recall = None if method is Search.TREE else 1.0
    found = gather(tasks, shards, sent, [(forest.scan, forest.sent) for forest in forests])
    return found, SearchRun(
        method=method,
        candidates=int(found.counts.sum()),
        compared=sum(forest.compared for forest in forests),
        trees=sum(forest.trees for forest in forests),
        recall=recall,
    )


def _search_once(tasks: Tasks, scan: StoredScan) -> SpreadForest:
    forest = SpreadForest(tasks, scan, union([]))
    if scan.shards.options.search is Search.TREE:
        forest.grow(scan.filters(), 1, lambda _pairs: True)
    else:
        forest.scan_all(scan.filters())
    return forest


def _grow_forests(
    tasks: Tasks, plan: Plan, scans: list[StoredScan], joined: list[str]
) -> tuple[list[SpreadForest], float | None]:
    """Also send the sample's wanted pairs to their shards, as `probe`."""
    shards, forests, plots = scans[0].shards, [], []
    for scan, probe in (probed(tasks, scan) for scan in scans):
        forests.append(forest := SpreadForest(tasks, scan, probe))
        forest.compared += len(scan.queries) * scan.rows
        plot = forest_search.Plot(scan.scan, forest, probe)
        plots.append(
            forest_search.started(plot, scan.filters(), scan.tiny, forest_search.first_trees(plan))
        )

    found = gather(tasks, shards, joined, [(forest.scan, forest.sent) for forest in forests])
    sampled = tasks.each("Sampling the joins", partial(_sampled, shards), joined)
    probe = union([*sampled, *(plot.probe for plot in plots)])
    recall = tasks.once("Measuring the recall", partial(_recall, found, probe))
    for forest in forests:
        forest.watch(recall.missing)
    forest_search.grow_until_proven(
        plots, lambda scan: scans[plan.scans.index(scan)].filters(), recall
    )
    return forests, recall.measured


def _sampled(shards: Shards, name: str) -> PackedPairs:
    pairs = shards.folder.receive(name, np.int64, 0, len(shards))
    sampled, (left, right) = forest_search.sampled_rows(shards.count, shards.options), unpack(pairs)
    return pairs[sampled[left] | sampled[right]]


def _recall(found: StoredCandidates, probe: PackedPairs) -> Recall:
    shards, scorer = found.shards, scorer_of(found.shards, fitted(found))
    wanted = probe[scorer.score(Pairs(*unpack(probe))).score >= scorer.cut]
    shards.send_pairs("probe", wanted)
    missing = wanted
    for shard in range(len(shards)):
        missing = missing[~among(missing, found.of(shard))]
    return Recall(shards.options.recall, len(wanted), missing)
