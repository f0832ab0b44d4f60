"""Connected components, and the core's clustering of each shard's whole ones."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes
from bloomlink_linker.clustering import components, graph
from bloomlink_linker.engines.spark.filter_model import Rivalry
from bloomlink_linker.engines.spark.scores import Scored, Strong, scorer_of
from bloomlink_linker.engines.spark.shards import Held, RowNodes, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.release import Uploaded, released_rows
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.search.pairs import pack, union, unpack
from bloomlink_linker.summary import Run
from bloomlink_linker.summary.tally import Tally

_MERGES_A_SAMPLE = 256


class Merges(Table):
    left: Indexes
    right: Indexes
    height: Floats
    confidence: Floats


class RowIds(Table):
    row: Indexes
    handle: Bytes
    cluster_id: Bytes
    empty: Flags


class Released(Table):
    rows: np.ndarray


def gather_components(shards: Shards, scored: Sequence[Shuffle]) -> Shuffle:
    """Nearly every component's nodes have one leader. The driver unites the leaders of the rest."""

    def leaders(inbox: Inbox, nodes: Indexes) -> Indexes:
        strong, lowest = inbox[Strong], nodes.copy()
        np.minimum.at(lowest, np.searchsorted(nodes, strong.node), strong.neighbour)
        return lowest

    def differing(inbox: Inbox) -> Sent:
        nodes, place = np.unique(inbox[Strong].node, return_inverse=True)
        own, other = leaders(inbox, nodes)[place], inbox[Strong].leader
        yield DRIVER, union([pack(own, other)[own < other]])

    def move(inbox: Inbox) -> Sent:
        root = leaders(inbox, nodes := inbox[Held].node[~inbox[Held].further])
        rest = np.isin(root, united)
        root[rest] = roots[np.searchsorted(united, root[rest])]
        for table in (inbox[k] for k in (Held, RowNodes, Scored, Rivalry) if inbox.each(k)):
            home = np.arange(len(node := next(iter(table))))  # which an empty row keeps
            own = shards.of(node) == inbox.shard
            home[own] = root[np.searchsorted(nodes, node[own])]
            yield home[own | (node < 0)] % inbox.shards, table[own | (node < 0)]

    pairs = shards.cluster.stage("Finding components", differing, scored[0]).notes.each(np.ndarray)
    united, ends = np.unique(np.stack(unpack(union(pairs))), return_inverse=True)
    roots = components(len(united), *ends)
    return shards.cluster.stage("Moving components", move, shards.stored, *scored)


def cluster(shards: Shards, whole: Shuffle, models: Any, exclusive: Flags, run: Run) -> Shuffle:
    """Each shard keeps its `Merges`, and sends `RowIds` by row and any `Released` by person."""
    key, study, uploads = secrets.token_bytes(32), shards.study, shards.uploads

    def work(inbox: Inbox) -> Sent:
        (excerpt, scorer), edges = scorer_of(shards, models, inbox), inbox[Scored]
        edges = edges[np.argsort(pack(edges.left, edges.right))]
        scored = edges[np.isin(edges.right, excerpt.numbers)].graph(excerpt)
        node, row, handle = inbox[RowNodes][np.argsort(inbox[RowNodes].row)]
        node = (np.searchsorted(excerpt.numbers, node) - (node < 0)).astype(np.int32)
        distinct, first = np.unique(node, return_index=True)
        rows = Rows(first[distinct >= 0].astype(np.int32), node)
        tree, party = graph.cluster_rows(scorer, scored, rows, exclusive), uploads.party_of(row)
        confidence = graph.merge_confidence(scorer, tree, node)
        labels = (linkage := Linkage(tree, confidence, party, scorer.cut, run)).labels
        yield DRIVER, Tally.of(run, tree, confidence, scorer.cut, party, labels)
        yield DRIVER, tree.height[::_MERGES_A_SAMPLE]
        yield inbox.shard, Merges(row[tree.left], row[tree.right], tree.height, confidence)
        ids = _cluster_ids(key, row[np.unique(labels, return_index=True)[1]])[labels]
        yield row * np.int64(inbox.shards) // uploads.starts[-1], RowIds(row, handle, ids, node < 0)
        if study.recipient:
            released = released_rows(linkage, Uploaded(study, handle, node < 0, 0), ids)
            yield inbox.shard_of(released["person_id"].copy().view(">u8")[:, 0]), Released(released)

    return shards.cluster.stage("Clustering", work, whole)


def _cluster_ids(key: bytes, first_rows: Indexes) -> Bytes:
    """Each cluster's first row under AES: as good as random, and alike in a repeated task."""
    ids = (
        Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(first_rows.repeat(4).tobytes())
    )
    return np.frombuffer(ids, np.uint8).reshape(-1, 16)
