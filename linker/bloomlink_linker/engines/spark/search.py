"""The whole search: the joins, and rounds of each scan until a sample shows the recall."""

from collections.abc import Sequence

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Words
from bloomlink_linker.engines.spark.field_model import MIXER
from bloomlink_linker.engines.spark.scans import Near, SpreadScan
from bloomlink_linker.engines.spark.scores import Scored, score
from bloomlink_linker.engines.spark.shards import Edges, Held, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import EVEN_ODDS, Search
from bloomlink_linker.search import Join, recall, sample, scanning
from bloomlink_linker.search.forest import ROUND
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.pairs import among, pack, unpack
from bloomlink_linker.summary import SearchRun

_SAMPLED_NODES, _QUERIES, _FIRST_ROUNDS, _DICE_STEPS = 1 << 17, 1 << 13, 4, 50
_MARGIN = 1.5
"""Standard errors by which the sample's recall must pass the target."""


class Keys(Table):
    key: Words
    node: Indexes
    party: Bytes


def search(shards: Shards) -> tuple[Shuffle, SearchRun]:
    """Each shard's `Edges`, in order. The notes add up to the pairs across and within parties."""
    plan = search_plan(shards.study, shards.nodes.sum(), shards.options.threshold)
    method, scans, trees = shards.options.search, [], 0
    joins = [_join(shards, plan.joins)] if plan.joins else []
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
    edges = _gather(shards, joins, scans)
    pairs = int(np.sum(edges.notes.each(np.ndarray)))
    compared = sum(sum(each.notes.each(int)) for scan in scans for each in scan.rounds)
    run = SearchRun(method=method, candidates=pairs, compared=compared, trees=trees, recall=found)
    return edges, run


def _join(shards: Shards, joins: Sequence[Join]) -> Shuffle:
    """All joins go as one, with a digest of each one's number and words for a key."""

    def deal(inbox: Inbox) -> Sent:
        held, parts = inbox[Held], []
        for number, join in enumerate(joins):
            words, key = held.words[:, join.columns], np.full(len(held.node), number, np.uint64)
            for column in words.T:
                key = (key * MIXER ^ column ^ column >> 32) * MIXER
            parts.append(Keys(key, held.node, held.party)[words.all(axis=1)])
        keys = Keys.joined(parts)
        yield inbox.shard_of(keys.key), keys

    def pair(inbox: Inbox) -> Sent:
        key, node, party = inbox[Keys]
        left, right = unpack(join_all(key[:, None], [Join((0,))]).pairs)
        edges = _distinct(Edges(node[left], node[right], party[left] == party[right]))
        return _to_both_ends(shards, edges[edges.own != edges.other])

    stage = shards.cluster.stage
    return stage("Joining", pair, stage("Dealing the keys", deal, shards.stored))


def _gather(shards: Shards, joins: list[Shuffle], scans: list[SpreadScan]) -> Shuffle:
    def prune(inbox: Inbox) -> Sent:
        """Each node's best few pairs with later nodes, however many rounds found more."""
        near = inbox[Near]
        left, right, within, dice = near[np.unique(pack(near.left, near.right), True)[1]]
        order = np.lexsort((-dice, group := 2 * left.astype(np.int64) + (within & shards.apart)))
        rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
        kept = order[rank < sample.most_kept(shards.records.sum())]
        return _to_both_ends(shards, Edges(left, right, within)[kept])

    def gather(inbox: Inbox) -> Sent:
        yield inbox.shard, (edges := _distinct(inbox[Edges]))
        yield DRIVER, np.bincount(edges.within[edges.own < edges.other], minlength=2)

    pruned = [shards.cluster.stage("Pruning", prune, *scan.rounds) for scan in scans]
    return shards.cluster.stage("Gathering the candidates", gather, *joins, *pruned)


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
    scored = score(shards, _gather(shards, joins, scans))[1][0]
    left, right, height, _ = shards.cluster.ask("Measuring", lambda got: got[Scored], scored)
    found, cut = pack(left, right), shards.options.threshold or EVEN_ODDS
    seen, linked = among(pairs, found), among(pairs, found[height >= cut])
    kind = (2 * (probe.dice * _DICE_STEPS).astype(np.int64) + probe.within)[first]
    weight = (np.bincount(kind, linked) / np.maximum(np.bincount(kind, seen), 1))[kind]
    links, missing = weight.sum(), [np.inf] * (_FIRST_ROUNDS - 1) + [weight @ ~seen]
    while (
        missing[-1] + _MARGIN * missing[-1] ** 0.5 > (1 - shards.options.recall) * links
        and missing[-1] <= (1 - recall.STALLED) * missing[len(missing) // 2 - 1]
        and len(missing) * ROUND < recall.MOST_TREES
    ):
        near = Near.joined([scan.search(Search.FOREST, _QUERIES) for scan in scans])
        seen |= np.isin(pairs, pack(near.left, near.right))
        missing.append(weight @ ~seen)
    return float(1 - missing[-1] / links) if links else None


def _to_both_ends(shards: Shards, edges: Edges) -> Sent:
    both = Edges.joined([edges, Edges(edges.other, edges.own, edges.within)])
    yield shards.of(both.own), both


def _distinct(edges: Edges) -> Edges:
    return edges[np.unique(edges.own.astype(np.int64) << 32 | edges.other, return_index=True)[1]]
