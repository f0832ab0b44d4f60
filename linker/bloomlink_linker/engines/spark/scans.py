"""A scan in rounds. Each deals the filters to partitions, and searches those as the core would."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes, Words
from bloomlink_linker.engines.spark.shards import Held, Shards
from bloomlink_linker.engines.spark.stages import DRIVER, Inbox, Sent, Shuffle, Table
from bloomlink_linker.options import Search
from bloomlink_linker.search import Scan
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.forest import ROUND
from bloomlink_linker.search.pairs import pack, unpack
from bloomlink_linker.search.sample import MOST_KEPT, floor_of
from bloomlink_linker.search.scanning import Scanning
from bloomlink_linker.search.scope import Scope

_TOP_LEVELS, _COUNTED_ROWS = 24, 4096


class Near(Table):
    left: Indexes
    right: Indexes
    within: Flags
    dice: Floats


class SpreadScan:
    """Each of its `rounds` sends `Near` to the left ends' shards, and notes its comparisons."""

    def __init__(self, shards: Shards, scan: Scan, sample: Held) -> None:
        self.shards, self._scan, self.rounds = shards, scan, list[Shuffle]()
        filters, party = Filters.of(sample.words[:, scan.words]), sample.party
        self._sample, share = _segment(sample, scan), len(party) / max(shards.records.sum(), 1)
        self._floors = {
            scope: floor_of(scope.narrowed(filters, party), party, scan, None, share or 1)
            for scope in Scope.dividing(
                np.flatnonzero(shards.records).astype("u1"), apart=shards.apart
            )
        }

    def search(self, method: Search, watched: int = 0) -> Near:
        """One more round. Returns those of its pairs whose left end is below `watched`.

        A tree's partitions are its top levels, and those of an exact scan are two shards each.
        """
        shards, scan, floors, number = self.shards, self._scan, self._floors, len(self.rounds)
        options, (bits, cuts) = replace(shards.options, search=method), self._top_levels(number)

        def deal(inbox: Inbox) -> Sent:
            held = _segment(inbox[Held], scan)
            if method is Search.EXACT:
                yield from (
                    (n, held) for n in {inbox.shard, (inbox.shard + number + 1) % inbox.shards}
                )
            else:
                yield np.searchsorted(cuts, _paths(held, bits)), held

        def work(inbox: Inbox) -> Sent:
            held = inbox[Held][np.lexsort((inbox[Held].node, inbox[Held].further))]
            filters, trees = Filters.of(held.words), range(number * ROUND, (number + 1) * ROUND)
            for scope, floor in floors.items():
                given = filters, held.party, replace(scan, floor=floor), scope, options
                done = Scanning(*given, lambda _, forest, __: [forest.grow(filters.words, trees)])
                near = _near(held, filters, *unpack(done.pairs))
                yield from ((DRIVER, int(done.compared)), (DRIVER, near[near.left < watched]))
                yield shards.of(near.left), near

        name = f"Searching, round {number + 1}"
        return self._add(name, work, shards.cluster.stage(name, deal, shards.stored))

    def probe(self, queries: Held, kept: Flags) -> Near:
        """All pairs of a few records. Those of the parties `kept` become candidates instead."""
        shards, scan, floors = self.shards, self._scan, self._floors
        queries = _segment(queries, scan)

        def work(inbox: Inbox) -> Sent:
            filters = Filters.of(
                (held := Held.joined([queries, _segment(inbox[Held], scan)])).words
            )
            asked, targets = np.split(filters.present, [len(queries.node)])
            found = scan_queries(filters, asked, targets, min(floors.values()), MOST_KEPT)
            pairs, taken = pack(found.query, found.target), kept[held.party[found.query]]
            owed = [
                scope.holds(pairs, held.party) & (found.dice >= floors[scope]) for scope in floors
            ]
            measured, near = (
                _near(held, filters, *unpack(pairs[np.any(owed, axis=0) & (taken == flag)]))
                for flag in (False, True)
            )
            yield from ((DRIVER, len(asked) * len(targets)), (DRIVER, measured))
            yield shards.of(near.left), near

        return self._add("Scanning a sample", work, shards.stored)

    def _add(self, name: str, work: Callable[[Inbox], Sent], source: Shuffle) -> Near:
        self.rounds.append(self.shards.cluster.stage(name, work, source))
        return self.rounds[-1].notes[Near]

    def _top_levels(self, number: int) -> tuple[Indexes, Words]:
        """Some of the evener bits, and the paths through them that divide the sample equally."""
        ones = np.unpackbits(self._sample.words[:_COUNTED_ROWS].view("u1"), 1, bitorder="little")
        even = np.argsort(np.abs(2 * ones.sum(axis=0, dtype=np.int64) - len(ones)), kind="stable")
        bits = np.random.default_rng(number).permutation(even[: len(even) // 2])[:_TOP_LEVELS]
        parts = np.array_split(np.sort(_paths(self._sample, bits)), self.shards.cluster.shards)
        return bits, np.array([part[0] for part in parts[1:] if len(part)], np.uint64)


def _segment(held: Held, scan: Scan) -> Held:
    return replace(held, words=held.words[:, scan.words])[held.words[:, scan.words].any(axis=1)]


def _near(held: Held, filters: Filters, one: Indexes, other: Indexes) -> Near:
    left, right = unpack(pack(held.node[one], held.node[other]))
    within = held.party[one] == held.party[other]
    return Near(left, right, within, filters.dice(one, other))[left != right]


def _paths(held: Held, bits: Indexes) -> Words:
    """A crowd that no level divides is cut by its nodes' numbers."""
    paths = np.zeros(len(held.node), np.uint64)
    for bit in bits.tolist():
        paths = paths << 1 | held.words[:, bit // 64] >> bit % 64 & 1
    return np.asarray(paths << 16 | held.node.astype(np.uint16))
