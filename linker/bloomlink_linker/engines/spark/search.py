"""The whole search: the joins, and rounds of each scan until a sample shows the recall."""

import numpy as np

from bloomlink_common.arrays import Flags
from bloomlink_linker.engines.spark.candidates import gather, join, to_both_ends
from bloomlink_linker.engines.spark.scans import Near, SpreadScan
from bloomlink_linker.engines.spark.scores import Scored, score
from bloomlink_linker.engines.spark.shards import Edges, Held, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle
from bloomlink_linker.linkage.pipeline import find_candidates
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import EVEN_ODDS, Search
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.search import recall, sample, scanning
from bloomlink_linker.search.forest import ROUND
from bloomlink_linker.search.pairs import among, pack
from bloomlink_linker.summary import SearchRun

_SAMPLED_NODES, _QUERIES, _FIRST_ROUNDS, _DICE_STEPS = 1 << 17, 1 << 13, 4, 50
_WHOLE_BYTES = 1 << 27
_MARGIN = 1.5
"""Standard errors by which the sample's recall must pass the target."""


def search(shards: Shards) -> tuple[Shuffle, SearchRun]:
    plan = search_plan(shards.study, shards.nodes.sum(), shards.options.threshold)
    small = 8 * shards.study.width * shards.records.sum() <= _WHOLE_BYTES
    if plan.scans and (shards.cluster.shards == 1 or (small and not shards.options.partition_rows)):
        return _search_whole(shards)
    method, scans, trees = shards.options.search, [], 0
    joins = [join(shards, plan.joins)] if plan.joins else []
    found: float | None = None if method is Search.TREE else 1.0
    if plan.scans:
        first = shards.first(_SAMPLED_NODES, tiny := scanning.tiny_parties(shards.records))
        fair = first[shards.rank(first.node) < _SAMPLED_NODES]
        scans = [SpreadScan(shards, scan, fair) for scan in plan.scans]
        if method is Search.TREE:
            trees = len([scan.search(method) for scan in scans])
        elif method is Search.EXACT or shards.records.sum() <= scanning.EXACT_ROWS:
            for scan in scans * max(shards.cluster.shards // 2, 1):
                scan.search(Search.EXACT)
        else:
            found = _grow(scans, joins, first[(first.node < _QUERIES) | tiny[first.party]], tiny)
            trees = ROUND * sum(len(scan.rounds) - 1 for scan in scans)
    edges = gather(shards, joins, scans)
    pairs = int(np.sum(edges.notes.each(np.ndarray)))
    compared = sum(sum(each.notes.each(int)) for scan in scans for each in scan.rounds)
    run = SearchRun(method=method, candidates=pairs, compared=compared, trees=trees, recall=found)
    return edges, run


def _search_whole(shards: Shards) -> tuple[Shuffle, SearchRun]:
    """Filters that fit one task need no partitions, and get the embedded engine's own trees."""

    def work(inbox: Inbox) -> Sent:
        if inbox.shard == 0:
            numbers, nodes, comparator, words, variants = vars(shards.excerpt(inbox)).values()
            rows, study = Rows(numbers, numbers, variants), shards.study
            pairs, run, _ = find_candidates(study, nodes, words, rows, comparator, shards.options)
            yield DRIVER, run
            within = np.equal(*pairs.sides(nodes.party))
            yield from to_both_ends(shards, Edges(*pairs.sides(numbers), within))

    stage = shards.cluster.stage
    whole = stage("Searching", lambda inbox: iter([(0, inbox[Held])]), shards.stored)
    found = stage("Searching", work, whole)
    return gather(shards, [found], []), found.notes.each(SearchRun)[0]


def _grow(
    scans: list[SpreadScan], joins: list[Shuffle], queries: Held, tiny: Flags
) -> float | None:
    """An exact scan finds the first nodes' pairs, and the rounds should find the links among them.

    A pair that is still missing is taken to be a link as often as the found ones of its Dice are.
    """
    shards, probe = scans[0].shards, Near.joined([scan.probe(queries, tiny) for scan in scans])
    probe = probe[np.bincount(probe.left)[probe.left] < sample.MOST_KEPT]  # leave out crowds
    pairs, first = np.unique(pack(probe.left, probe.right), return_index=True)
    for scan in scans * _FIRST_ROUNDS:
        scan.search(Search.FOREST)
    scored = score(shards, gather(shards, joins, scans))[1][0]
    left, right, height, _ = shards.cluster.ask("Measuring", lambda got: got[Scored], scored)
    found, cut = pack(left, right), shards.options.threshold or EVEN_ODDS
    seen, linked = among(pairs, found), among(pairs, found[height >= cut])
    kind = (2 * (probe.dice * _DICE_STEPS).astype(np.int64) + probe.within)[first]
    weight = (np.bincount(kind, linked) / np.maximum(np.bincount(kind, seen), 1))[kind]
    links, missing = weight.sum(), [np.inf] * (_FIRST_ROUNDS - 1) + [weight @ ~seen]
    while len(missing) * ROUND < recall.MOST_TREES:
        proven = missing[-1] + _MARGIN * missing[-1] ** 0.5 <= (1 - shards.options.recall) * links
        stalled = missing[-1] > (1 - recall.STALLED) * missing[len(missing) // 2 - 1]
        if proven or stalled:
            break
        near = Near.joined([scan.search(Search.FOREST, _QUERIES) for scan in scans])
        seen |= np.isin(pairs, pack(near.left, near.right))
        missing.append(weight @ ~seen)
    return float(1 - missing[-1] / links) if links else None
