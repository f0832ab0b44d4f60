"""The candidates of a few rows among all that are held."""

import numpy as np

from bloomlink_common.arrays import Indexes, Integers
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.standing.marks import marks_of, rows_with
from bloomlink_linker.engines.standing.slots import GONE, Holdings
from bloomlink_linker.records.nodes import as_nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Party, Records
from bloomlink_linker.search import Plan
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.pairs import PackedPairs, pack, union, unpack
from bloomlink_linker.search.sample import MOST_KEPT


def pairs_of(
    held: Holdings, queries: Integers, study: Study, plan: Plan, threads: int | None
) -> PackedPairs:
    """Pairs of slots, each with one of the slots `queries` or a copy of it."""
    if not len(queries):
        return union([])
    found = [_joined(held, queries, study, plan, threads)] if plan.joins else []
    for scan, floor in zip(plan.scans, held.ledger.floors, strict=True):
        live = np.flatnonzero(held.party != GONE)
        filters = Filters.of(held.words(live, scan.words), threads)
        places = np.searchsorted(live, held.with_variants(queries)[0])
        asked = np.intersect1d(places, filters.present).astype(np.int32)
        near = scan_queries(filters, asked, filters.present, floor, MOST_KEPT, threads)
        found.append(pack_slots(held.rows_of(live), near.query, near.target))
    return union(found)


def records_of(held: Holdings, slots: Integers, study: Study) -> Records:
    every, variants = held.with_variants(slots)
    return Records(study, parties_of(held), held.words(every), held.party[slots], variants=variants)


def parties_of(held: Holdings) -> tuple[Party, ...]:
    return tuple(map(Party, held.ledger.parties, held.ledger.no_duplicates))


def pack_slots(slots: Integers, left: Indexes, right: Indexes) -> PackedPairs:
    return pack(slots[left].astype(np.int32), slots[right].astype(np.int32))


def _joined(
    held: Holdings, queries: Integers, study: Study, plan: Plan, threads: int | None
) -> PackedPairs:
    """The usual joins, on the rows that share a mark with a query. Those hold its whole blocks."""
    wanted = marks_of(held.words(held.with_variants(queries)[0]), plan.joins, threads)
    wanted = wanted[wanted != 0]
    marked = [
        chunk.start + rows_with(chunk.marks, wanted, threads)
        for chunk in held.chunks
        if chunk.marks is not None
    ]
    near = np.concatenate(marked)
    near = np.unique(held.rows_of(near[held.party[near] != GONE]))
    with as_nodes(records_of(held, near, study)) as (_, words, rows):
        found = Pairs(*unpack(join_all(words, plan.joins, threads).pairs))
    left, right = found.sides(rows.of_records())
    asked = np.zeros(len(rows.first), np.bool_)
    asked[rows.node[np.isin(near, queries)]] = True
    kept = asked[left] | asked[right]
    joined = pack_slots(near, rows.first[left[kept]], rows.first[right[kept]])
    copies = rows.repeats()
    copies = copies[asked[rows.node[copies]]]
    return np.append(joined, pack_slots(near, rows.first[rows.node[copies]], copies))
