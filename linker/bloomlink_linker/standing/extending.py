"""A run that searches for the changed rows only, and clusters only what they touch."""

from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_common.study import Study
from bloomlink_linker import pipeline
from bloomlink_linker.clustering import components
from bloomlink_linker.merging import Graph, cluster
from bloomlink_linker.nodes import Rows, as_nodes, row_digests
from bloomlink_linker.options import Options
from bloomlink_linker.planning import search_plan
from bloomlink_linker.scoring import Pairs, has_one_segment
from bloomlink_linker.scoring.heights import Heights
from bloomlink_linker.search.pairs import pack, union, unpack
from bloomlink_linker.standing.finding import copy_pairs, pack_slots, pairs_of, records_of
from bloomlink_linker.standing.holdings import GONE, Holdings
from bloomlink_linker.standing.identities import identified
from bloomlink_linker.standing.marks import marks_of
from bloomlink_linker.standing.model import load_model


def extend(held: Holdings, stored: int, study: Study, options: Options, last: Path) -> bool:
    """Link the slots from `stored` on, and unlink the emptied. False if the fit no longer holds."""
    plan = search_plan(study, held.ledger.nodes, options.threshold)
    for chunk in held.chunks:
        if chunk.marks is None:
            chunk.marks = marks_of(chunk.words, plan.joins, options.threads)
    live = held.party != GONE
    queries = np.union1d(stored + np.flatnonzero(live[stored:]), _bereft_copies(held, live))
    found = pairs_of(held, queries, study, plan, options.threads)
    # With one filter, a pair's score depends on its records' other candidates, and so on theirs.
    touched = live if has_one_segment(study) else live & _touched(held, queries, found)
    slots = np.flatnonzero(touched)
    if not len(slots):
        _keep_pairs(held, _both(live, held.pairs))
        return True
    inside = _both(touched, held.pairs)
    linked = _link(held, slots, np.append(held.pairs[inside], found), study, options, last)
    if linked is None:
        return False
    labels, pairs, strong = linked
    _keep_pairs(held, _both(live, held.pairs) & ~inside)
    held.pairs, held.strong = np.append(held.pairs, pairs), np.append(held.strong, strong)
    after = identified(held.entries(slots), labels, held.ledger)
    changed = after["changed"] == held.ledger.run
    held.put(slots[changed], after.compress(changed))
    return True


def slot_pairs(slots: Integers, rows: Rows, pairs: Pairs, strong: Flags) -> tuple[Integers, Flags]:
    """Pairs of nodes as the holdings keep them."""
    copies = copy_pairs(slots, rows)
    packed = pack_slots(slots, rows.first[pairs.left], rows.first[pairs.right])
    return np.append(packed, copies), np.append(strong, np.ones(len(copies), np.bool_))


def _link(
    held: Holdings, slots: Integers, known: Integers, study: Study, options: Options, last: Path
) -> tuple[Indexes, Integers, Flags] | None:
    """The labels of some slots and their pairs, given all candidates among them."""
    ledger = held.ledger
    with as_nodes(records_of(held, slots, study)) as (nodes, rows):
        node = np.empty(len(held.party), np.int32)
        node[slots] = rows.node
        left, right = (node[side] for side in unpack(known))
        pairs = Pairs(*unpack(union([pack(left, right)[left != right]])))
        if has_one_segment(study):
            heights = pipeline.learn_heights(nodes, pairs, options)
        else:
            scorer = load_model(last, nodes)
            heights = Heights.chosen(nodes, scorer, options.threshold, options.threads)
        graph = Graph(pairs, *heights.of(nodes, pairs))
        exclusive = free = pipeline.free_of_duplicates(nodes, graph, heights)
        if not has_one_segment(study):
            order = [ledger.parties.index(party.name) for party in nodes.parties]
            exclusive = np.array(ledger.exclusive)[order]
            if (exclusive & ~free).any():  # a party's first duplicate frees its other clusters too
                return None
        of_nodes = cluster(nodes, graph, heights, options.method, exclusive)
        dendrogram = pipeline.merges_of_rows(of_nodes, nodes, rows, heights)
    labels = dendrogram.cut(heights.cut if ledger.cut is None else ledger.cut)
    return labels, *slot_pairs(slots, rows, pairs, graph.height >= heights.floor)


def _bereft_copies(held: Holdings, live: Flags) -> Integers:
    """The copies of emptied rows, which may have held their candidates for them."""
    left, right = unpack(held.pairs)
    cut = live[left] != live[right]
    neighbours = np.union1d(left[cut], right[cut]).astype(np.int64)
    digests, alive = row_digests(held.words(neighbours)), live[neighbours]
    return neighbours[alive & np.isin(digests, digests[~alive])]


def _touched(held: Holdings, queries: Integers, found: Integers) -> Flags:
    """The slots of each component that has gained or lost a row, or met a query."""
    component = components(len(held.party), *unpack(np.append(held.pairs[held.strong], found)))
    reached = np.zeros(len(component), np.bool_)
    reached[component[np.append(queries, held.emptied)]] = True
    touched: Flags = reached[component]
    return touched


def _both(chosen: Flags, pairs: Integers) -> Flags:
    left, right = unpack(pairs)
    both: Flags = chosen[left] & chosen[right]
    return both


def _keep_pairs(held: Holdings, kept: Flags) -> None:
    held.pairs, held.strong = held.pairs[kept], held.strong[kept]
