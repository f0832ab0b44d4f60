"""Records in an order that follows from their content alone, with copies set aside.

Samples and ties follow this order, so the clusters depend on no order of rows or parties.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, spans
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Party, Records, no_variants
from bloomlink_linker.records.permutation import rearranged
from bloomlink_linker.search.pairs import pack, union, unpack

MOST_COPIES = 4
"""Further copies of a record say more about a faulty export than about people."""


@dataclass(frozen=True)
class Nodes:
    """A node is a row that has something to compare, and stands for its exact copies."""

    parties: tuple[Party, ...]
    party: Bytes
    copies: Integers
    """The rows of each node."""
    sizes: Floats
    """The rows of each party, as a model should count them."""

    @classmethod
    def of(cls, parties: tuple[Party, ...], party: Bytes, copies: Integers) -> "Nodes":
        sizes = np.bincount(party, np.minimum(copies, MOST_COPIES), len(parties))
        return Nodes(parties, party, copies, sizes.astype(np.float64))

    def __len__(self) -> int:
        return len(self.party)

    @property
    def holders(self) -> Integers:
        """For each node, a bit for each party that holds it."""
        return np.left_shift(1, self.party, dtype=np.int64)

    @property
    def declared_unique(self) -> Flags:
        """For each party, whether it says that it holds no person twice."""
        return np.array([party.no_duplicates for party in self.parties])

    def as_one_party(self) -> "Nodes":
        """For a model that knows only one party, and gets only pairs within it."""
        party = np.broadcast_to(np.uint8(0), len(self))
        return replace(self, parties=self.parties[:1], party=party, sizes=self.sizes[:1])

    def copied(self) -> Pairs:
        """Each node that has copies, paired with itself."""
        copied = np.flatnonzero(self.copies > 1).astype(np.int32)
        return Pairs(copied, copied)

    def row_pairs(self, pairs: Pairs) -> Floats:
        """The pairs of rows that each pair of nodes stands for, as a model should count them."""
        a, b = (np.minimum(copies, MOST_COPIES) for copies in pairs.sides(self.copies))
        count: Floats = np.where(pairs.left == pairs.right, a * (a - 1) / 2, a * b)
        return count

    def strata(self, pairs: Pairs) -> Integers:
        """The stratum in which each pair is scored."""
        return strata(*pairs.sides(self.party), len(self.parties))

    def sampled_strata(self, pairs: Pairs) -> Integers:
        """The stratum in which each pair is counted when a model is fitted."""
        return self.strata(pairs)


def strata(left_party: Bytes, right_party: Bytes, parties: int) -> Integers:
    """A stratum is all pairs of two parties, or within one. Its number ignores their order."""
    low, high = np.minimum(left_party, right_party), np.maximum(left_party, right_party)
    return low.astype(np.int64) * parties + high


@dataclass(frozen=True)
class Rows:
    """The way back from nodes to the rows that were given."""

    first: Indexes
    """Each node's row."""
    node: Indexes
    """Each row's node, or -1 if the row has no segment."""
    variants: Indexes = field(default_factory=no_variants)
    """The node of each record that follows the nodes' own."""

    def of_records(self) -> Indexes:
        """Each record's node."""
        return np.append(np.arange(len(self.first), dtype=np.int32), self.variants)

    def between_nodes(self, pairs: Pairs) -> Pairs:
        """Pairs of records as pairs of two nodes, ascending and each once."""
        if not len(self.variants):
            return pairs
        left, right = pairs.sides(self.of_records())
        return Pairs(*unpack(union([pack(left, right)[left != right]])))

    def copies(self) -> Integers:
        return np.bincount(self.node[self.node >= 0], minlength=len(self.first))

    def repeats(self) -> Indexes:
        """The rows that have a node, and are not its first."""
        rows = np.flatnonzero(self.node >= 0).astype(np.int32)
        return rows.compress(self.first[self.node[rows]] != rows)


@contextmanager
def as_nodes(
    records: Records, threads: int | None = 1, order: list[int] | None = None
) -> Iterator[tuple[Nodes, Words, Rows]]:
    """The nodes, and their records and then their variants.

    To save a copy, `records` is reordered until the block ends. If they are only some of the
    records, `order` is the `party_order` of all.
    """
    digest, count = row_digests(records.words, threads), len(records.party)
    # Only anchors lock words.
    rank = order_digests(records.words, records.study, threads) if records.study.anchors else digest
    own, own_rank = (with_variants(each, records.variants) for each in (digest, rank))
    totals = np.zeros(len(records.parties), np.uint64)
    np.add.at(totals, records.party, own_rank)
    parties = order or party_order(records.parties, totals)
    party = np.argsort(parties).astype(np.uint8)[records.party]
    rows = number_nodes(records.words, own, party, rank=own_rank)
    nodes = Nodes.of(tuple(records.parties[i] for i in parties), party[rows.first], rows.copies())
    node = rows.node[records.variants]
    kept = np.flatnonzero(digest[count:])
    kept = kept[rows.first[node[kept]] == records.variants[kept]]
    kept = kept[np.lexsort((digest[count + kept], rank[count + kept], node[kept]))]
    used = np.append(rows.first, (count + kept).astype(np.int32))
    del digest, rank, own, own_rank
    arranged = np.append(used, np.delete(np.arange(len(records.words), dtype=np.int32), used))
    with rearranged(records.words, arranged, threads, back=not records.disposable):
        yield nodes, records.words[: len(used)], Rows(rows.first, rows.node, node[kept])


def with_variants(digest: Words, variants: Indexes) -> Words:
    """From each record's digest, each row's, in which its variants count too."""
    count = len(digest) - len(variants)
    own = digest[:count].copy() if len(variants) else digest
    np.add.at(own, variants, digest[count:])
    return own


def whole_row_digests(records: Records) -> Words:
    """Each row's, of its record and its variants together."""
    return with_variants(row_digests(records.words), records.variants)


def party_order(parties: Sequence[Party], totals: Words) -> list[int]:
    """The parties in the order of the sums of their rows' digests."""
    return sorted(range(len(parties)), key=lambda i: (totals[i], parties[i].name))


def number_nodes(words: Words, digest: Words, party: Bytes, rank: Words | None = None) -> Rows:
    """The nodes of some rows, in the order of `rank` and then of `digest`."""
    # The lowest bits of a digest make room for the party.
    key = (digest if rank is None else rank) >> np.uint64(8) << np.uint64(8) | party
    order = np.argsort(key)
    key.sort()
    starts = np.ones(len(order), np.bool_)
    starts[1:] = key[1:] != key[:-1]
    tied = np.flatnonzero(~starts | ~np.roll(starts, -1))
    order[tied] = order[tied][np.lexsort((digest[order[tied]], key[tied]))]
    later = np.flatnonzero(~starts)
    pairs = order[np.stack([later - 1, later])]
    starts[later] = np.not_equal(*digest[pairs])
    _mark_unequal(words, pairs, later, starts)
    starts[: np.searchsorted(key, np.uint64(256))] = False  # rows with no segment
    node = np.empty(len(order), np.int32)
    node[order] = np.cumsum(starts, dtype=np.int32) - 1
    return Rows(order[starts].astype(np.int32), node)


def row_digests(words: Words, threads: int | None = 1, kept: Flags | None = None) -> Words:
    """A 64-bit mix of each record's `kept` words, below 256 only if all those are zero: then 0."""
    kept = np.ones(words.shape[1], np.bool_) if kept is None else kept
    digest, masks = np.empty(len(words), np.uint64), -kept.astype(np.uint64)
    places, tasks = np.cumsum(kept, dtype=np.uint64) - kept, spans(len(words), 1 << 18)
    in_threads(lambda span: _mix(words[span], masks, places, digest[span]), tasks, threads)
    return digest


def order_digests(words: Words, study: Study, threads: int | None = 1) -> Words:
    """Digests without the locked words, so that an unlocked study's records come in one order."""
    kept = np.ones(study.width, np.bool_)
    for segment in study.segments:
        kept[segment.words] = segment.kind is not SegmentKind.LOCKED
    return row_digests(words, threads, kept)


@kernel
def _mix(words: Words, masks: Words, places: Words, digest: Words) -> None:
    """`masks` are all ones for the columns that count, and `places` numbers those."""
    factors = (np.uint64(0xBF58476D1CE4E5B9) + places + places) & masks
    for row in range(len(words)):
        total = ones = np.uint64(0)
        for column in range(words.shape[1]):
            ones |= words[row, column] & masks[column]
            word = (words[row, column] + places[column]) * np.uint64(0x9E3779B97F4A7C15)
            total += (word ^ (word >> np.uint64(29))) * factors[column]
        total ^= total >> np.uint64(31)
        digest[row] = max(total, np.uint64(256)) if ones else np.uint64(0)


@kernel
def _mark_unequal(words: Words, pairs: Integers, places: Integers, marks: Flags) -> None:
    """Mark the place of each of the `pairs` (2, n) whose two records differ."""
    for i in range(len(places)):
        for column in range(words.shape[1]):
            marks[places[i]] |= words[pairs[0, i], column] != words[pairs[1, i], column]
