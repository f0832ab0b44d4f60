"""The joins, and each shard's candidates from those and from the scans."""

from collections.abc import Sequence

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_linker.engines.spark.field_model import MIXER
from bloomlink_linker.engines.spark.scans import Near, SpreadScan
from bloomlink_linker.engines.spark.shards import Edges, Held, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.search import Join, sample
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.pairs import pack, unpack


class Keys(Table):
    key: Words
    node: Indexes
    party: Bytes


def join(shards: Shards, joins: Sequence[Join]) -> Shuffle:
    """All joins go as one, with a digest of each one's number and words for a key."""

    def deal(inbox: Inbox) -> Sent:
        held, parts = inbox[Held], []
        for number, each in enumerate(joins):
            words, key = held.words[:, each.columns], np.full(len(held.node), number, np.uint64)
            for column in words.T:
                key = (key * MIXER ^ column ^ column >> 32) * MIXER
            parts.append(Keys(key, held.node, held.party)[words.all(axis=1)])
        keys = Keys.joined(parts)
        yield inbox.shard_of(keys.key), keys

    def pair(inbox: Inbox) -> Sent:
        key, node, party = inbox[Keys]
        left, right = unpack(join_all(key[:, None], [Join((0,))]).pairs)
        edges = _distinct(Edges(node[left], node[right], party[left] == party[right]))
        return to_both_ends(shards, edges[edges.own != edges.other])

    stage = shards.cluster.stage
    return stage("Joining", pair, stage("Dealing the keys", deal, shards.stored))


def gather(shards: Shards, joins: list[Shuffle], scans: list[SpreadScan]) -> Shuffle:
    """Each shard's `Edges`, in order. The notes add up to the pairs across and within parties."""

    def prune(inbox: Inbox) -> Sent:
        """Each node's best few pairs with later nodes, however many rounds found more."""
        near = inbox[Near]
        left, right, within, dice = near[np.unique(pack(near.left, near.right), True)[1]]
        order = np.lexsort((-dice, group := 2 * left.astype(np.int64) + (within & shards.apart)))
        rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
        kept = order[rank < sample.most_kept(shards.records.sum())]
        return to_both_ends(shards, Edges(left, right, within)[kept])

    def unite(inbox: Inbox) -> Sent:
        yield inbox.shard, (edges := _distinct(inbox[Edges]))
        yield DRIVER, np.bincount(edges.within[edges.own < edges.other], minlength=2)

    pruned = [shards.cluster.stage("Pruning", prune, *scan.rounds) for scan in scans]
    return shards.cluster.stage("Gathering the candidates", unite, *joins, *pruned)


def to_both_ends(shards: Shards, edges: Edges) -> Sent:
    both = Edges.joined([edges, Edges(edges.other, edges.own, edges.within)])
    yield shards.of(both.own), both


def _distinct(edges: Edges) -> Edges:
    return edges[np.unique(edges.own.astype(np.int64) << 32 | edges.other, return_index=True)[1]]
