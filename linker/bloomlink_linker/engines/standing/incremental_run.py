"""A run that searches for the changed rows only, and clusters only what they touch."""

from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Flags, Integers
from bloomlink_common.study.schema import Study
from bloomlink_linker.clustering import components
from bloomlink_linker.clustering.graph import cluster_rows
from bloomlink_linker.comparison import comparator_for
from bloomlink_linker.engines.standing.candidates import pairs_of, records_of
from bloomlink_linker.engines.standing.cluster_ids import identified
from bloomlink_linker.engines.standing.edges import among, edges_of
from bloomlink_linker.engines.standing.marks import marks_of
from bloomlink_linker.engines.standing.model import Model, comparator_of, learn_model
from bloomlink_linker.engines.standing.slots import GONE, VARIANT, Holdings
from bloomlink_linker.linkage.pipeline import fit_and_score
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Rows, as_nodes, number_nodes, whole_row_digests
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import pack, union, unpack


def extend(held: Holdings, stored: int, study: Study, options: Options) -> bool:
    """Link the slots from `stored` on, and unlink the emptied. False if all must be linked."""
    if held.cells.shape[1] == 2 + len(study.fields):  # release 0.1.0 stored no rarity
        held.cells = np.insert(held.cells, 2, 0, axis=1)
    plan = search_plan(study, held.ledger.nodes, options.threshold)
    for chunk in held.chunks:
        if chunk.marks is None:
            chunk.marks = marks_of(chunk.words, plan.joins, options.threads)
    live = held.party < VARIANT
    queries = np.union1d(stored + np.flatnonzero(live[stored:]), _bereft_copies(held, live))
    found = pairs_of(held, queries, study, plan, options.threads)
    if study.scheme.has_one_filter:
        # A pair's score depends on its records' other candidates, and so on theirs.
        _renew_edges(held, live, found, study)
        _cluster_again(held, live, None, study, options)
        return True

    tied = np.append(held.edges["pair"][held.edges["strong"]], found)
    component = components(len(live), *unpack(tied))
    reached = np.zeros(len(live), np.bool_)
    reached[component[np.append(queries, held.emptied)]] = True
    _renew_edges(held, live & reached[component], found, study)
    model = learn_model(held, study, options)
    if model.exclusive[model.rank].tolist() != held.ledger.exclusive:
        return False  # a party's first duplicate, or its last, bears on all its clusters
    left, right = (component[side] for side in unpack(held.edges["pair"]))
    averaged = (left == right) & (np.bincount(component)[left] > 2)
    moved = model.moved(held.edges, averaged, held.ledger.cut_or(model.scorer.cut))
    reached[left[moved]] = reached[right[moved]] = True
    touched = live & reached[component]
    _cluster_again(held, touched, model, study, options)
    model.stamp(held.edges, among(touched, held.edges))
    return True


def _bereft_copies(held: Holdings, live: Flags) -> Integers:
    """The copies of emptied rows, which may have held their candidates for them."""
    copies = held.edges["pair"][held.edges["copy"]]
    left, right = unpack(copies)
    bereft = np.append(left[~live[right]], right[~live[left]]).astype(np.int64)
    return bereft[live[bereft]]


def _renew_edges(held: Holdings, touched: Flags, found: Integers, study: Study) -> None:
    """Drop the edges of emptied slots, and add those found, which lie among the touched."""
    inside = among(touched, held.edges)
    known = np.append(held.edges["pair"][inside], found)
    held.edges = held.edges.compress(among(held.party != GONE, held.edges) & ~inside)
    slots = np.flatnonzero(touched)
    records = records_of(held, slots, study)
    rows = number_nodes(records.words, whole_row_digests(records), records.party)
    edges = edges_of(held, records, slots, rows, _of_nodes(known, slots, rows, len(touched)))
    held.edges = np.concatenate([held.edges, edges])


def _cluster_again(
    held: Holdings, touched: Flags, model: Model | None, study: Study, options: Options
) -> None:
    """Give the touched slots their IDs. With no model, they are all, and one is learnt of them."""
    slots = np.flatnonzero(touched)
    if not len(slots):
        return
    known = held.edges["pair"][among(touched, held.edges)]
    with as_nodes(records_of(held, slots, study)) as (nodes, words, rows):
        pairs = _of_nodes(known, slots, rows, len(touched))
        if model:
            party = model.rank[held.party[slots[rows.first]]]
            nodes = replace(model.scorer.nodes, party=party, copies=nodes.copies)
            scorer = replace(
                model.scorer,
                nodes=nodes,
                comparator=comparator_of(held, study, words, rows.variants),
            )
            graph, exclusive = scorer.score(pairs), model.exclusive
        else:
            scorer, graph, exclusive = fit_and_score(
                nodes, comparator_for(study, words, rows.variants), pairs, options
            )
        labels = cluster_rows(scorer, graph, rows, exclusive).cut(held.ledger.cut_or(scorer.cut))
    after = identified(held.entries(slots), labels, held.ledger)
    changed = after["changed"] == held.ledger.run
    held.put(slots[changed], after.compress(changed))


def _of_nodes(packed: Integers, slots: Integers, rows: Rows, slot_count: int) -> Pairs:
    """Pairs of slots as pairs of two nodes, ascending and each once."""
    node = np.empty(slot_count, np.int32)
    node[slots] = rows.node
    left, right = (node[side] for side in unpack(packed))
    return Pairs(*unpack(union([pack(left, right)[left != right]])))
