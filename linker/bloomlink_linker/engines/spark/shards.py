"""The nodes of all parties, shard by shard, and the core's view of any few of them."""

from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers, Words
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison import Comparator, RecordFilters, comparator_for, field_comparator
from bloomlink_linker.comparison.filters import COUNTED_RECORDS
from bloomlink_linker.engines.spark.stages import DRIVER, Cluster, Inbox, Sent, Table
from bloomlink_linker.engines.spark.uploads import Uploaded, Uploads
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, as_nodes, party_order
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Records
from bloomlink_linker.search.pairs import union, unpack


class Held(Table):
    """Records of whole nodes. A node's number follows the embedded engine's order, with gaps."""

    node: Indexes
    further: Flags
    party: Bytes
    copies: Integers
    words: Words


class RowNodes(Table):
    node: Indexes
    """-1 for a row with nothing to compare."""
    row: Indexes
    handle: Bytes


class Edges(Table):
    """Candidates as one end sees them. The other end's shard has each too."""

    own: Indexes
    other: Indexes
    within: Flags
    """Whether both are one party's."""


@dataclass(frozen=True)
class Excerpt:
    """Some nodes, numbered afresh in their order, so that ties fall as they would among all."""

    numbers: Indexes
    nodes: Nodes
    comparator: Comparator | RecordFilters
    words: Words
    variants: Indexes

    def pairs(self, one: Indexes, other: Indexes) -> Pairs:
        return Pairs(*np.searchsorted(self.numbers, np.sort([one, other], axis=0)).astype(np.int32))


class Shards:
    """Making them stores each one's `Held` and `RowNodes`. Tasks get all but what is Spark's."""

    def __init__(self, cluster: Cluster, uploads: Uploads, options: Options) -> None:
        self.cluster, self.uploads, self.study = cluster, uploads, uploads.study
        self.options, self._stride = replace(options, threads=1), (2**31 - 1) // cluster.shards
        rows = uploads.read(cluster)
        self._order = party_order(uploads.parties, np.sum(rows.notes.each(np.ndarray), axis=0))
        self.parties = tuple(uploads.parties[index] for index in self._order)
        self.apart = self.study.keeps_parties_apart and len(self.parties) > 1
        self.stored = cluster.stage("Setting copies aside", self._number, rows)
        self.nodes, *by_party = map(np.array, zip(*self.stored.notes.each(tuple), strict=True))
        self.records, self.sizes, self.empty = (counts.sum(axis=0) for counts in by_party)
        self._counted = None
        if self.study.scheme is Scheme.ABF:  # the first records show how common each value is
            first = self.first(COUNTED_RECORDS, self.sizes < 0)
            self._counted = first.words[~first.further]

    def __getstate__(self) -> object:
        return {**vars(self), "cluster": None, "stored": None}

    def of(self, nodes: Indexes) -> Indexes:
        return nodes // self._stride

    def rank(self, nodes: Indexes) -> Indexes:
        """The numbers without their gaps."""
        earlier: Indexes = (np.cumsum(self.nodes) - self.nodes).take(self.of(nodes))
        return earlier + nodes % self._stride

    def first(self, most: int, parties: Flags) -> Held:
        """For the driver: a fair sample, and all nodes of some small parties."""

        def sample(inbox: Inbox) -> Sent:
            held = inbox[Held]
            yield DRIVER, held[(self.rank(held.node) < most) | parties[held.party]]

        held = self.cluster.stage("Sampling", sample, self.stored).notes[Held]
        return held[np.argsort(held.further, kind="stable")]

    def to_neighbours(self, table: Table, inbox: Inbox) -> Sent:
        """A table by node: each node's rows go to every other shard that has a pair with it."""
        edges = inbox[Edges][self.of(inbox[Edges].other) != inbox.shard]
        nodes, shards = unpack(union([edges.own.astype(np.int64) << 32 | self.of(edges.other)]))
        order = np.argsort(held := next(iter(table)), kind="stable")
        first, stop = (np.searchsorted(held[order], nodes, side) for side in ("left", "right"))
        place = np.repeat(np.arange(len(nodes)), stop - first)
        rows = first[place] + np.arange(len(place)) - np.searchsorted(place, place)
        yield shards[place], table[order[rows]]

    def excerpt(self, inbox: Inbox) -> Excerpt:
        held = inbox[Held]
        node, further, party, copies, words = held[np.lexsort((held.node, held.further))]
        variants = np.searchsorted(node[~further], node[further]).astype(np.int32)
        nodes = Nodes(self.parties, party[~further], copies[~further], self.sizes)
        if self._counted is None:
            comparator = comparator_for(self.study, words, variants)
        else:
            comparator = field_comparator(self.study, words, variants, self._counted)
        return Excerpt(node[~further], nodes, comparator, words, variants)

    def _number(self, inbox: Inbox) -> Sent:
        table, first = inbox[Uploaded], inbox.shard * self._stride
        row, further, handle, words = table[np.lexsort((table.row, table.further))]
        variants = np.searchsorted(row[~further], row[further]).astype(np.int32)
        party = self.uploads.party_of(row := row[~further])
        records = Records(self.study, self.uploads.parties, words, party, True, variants)
        with as_nodes(records, order=self._order) as (nodes, words, rows):
            node, further = rows.of_records(), np.arange(len(words)) >= len(nodes)
            held = Held(first + node, further, nodes.party[node], nodes.copies[node], words)
        yield inbox.shard, held
        yield (
            inbox.shard,
            RowNodes(np.where(rows.node < 0, -1, first + rows.node), row, handle[: len(row)]),
        )
        kinds = held.party, party[rows.node < 0]
        held_by, empty = (np.bincount(own, minlength=len(self.parties)) for own in kinds)
        yield DRIVER, (len(nodes), held_by, nodes.sizes, empty)
