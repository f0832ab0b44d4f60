"""A run that links all rows afresh, and when one is due."""

from pathlib import Path

import numpy as np

from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.standing import storage
from bloomlink_linker.engines.standing.candidates import parties_of
from bloomlink_linker.engines.standing.cluster_ids import identified
from bloomlink_linker.engines.standing.edges import edges_of, nodes_of
from bloomlink_linker.engines.standing.marks import marks_of
from bloomlink_linker.engines.standing.model import learn_model
from bloomlink_linker.engines.standing.slots import GONE, Chunk, Holdings, as_rows, padded
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.linkage.release import Uploaded, save_release
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import Options, Search
from bloomlink_linker.records.parties import Records
from bloomlink_linker.records.uploads import word_matrix
from bloomlink_linker.report import save_report
from bloomlink_linker.search.scanning import EXACT_ROWS

_MOST_CHANGE = 0.1
"""The share of all rows that may change before all are linked, and their files packed, again."""
_MOST_SCANNED = 15_000
"""An exact scan for more new rows costs more than a forest for all."""


def refit_is_due(held: Holdings, stored: int, study: Study, options: Options) -> bool:
    ledger = held.ledger
    changed, fitted = ledger.changed_rows, ledger.fitted_rows
    if study.recipient:
        return True  # a release says how good every link is, which only a whole dendrogram shows
    if fitted <= EXACT_ROWS or changed > _MOST_CHANGE * fitted:
        return True
    if not search_plan(study, ledger.nodes, options.threshold).scans:
        return False
    # A scan's floor and trees follow from samples of all rows, so only a whole search repeats them.
    few = len(held.party) - stored <= _MOST_SCANNED
    return not (options.approximate and few and options.search is not Search.TREE)


def refit(held: Holdings, study: Study, options: Options, folder: Path, *, renew: bool) -> None:
    """Write a run with no empty slot, and its report. With `renew`, every cluster ID is new."""
    ledger, live = held.ledger, held.live()
    entries, (slots, variants) = held.entries(live), held.with_variants(live)
    if not ledger.fitted_run and len(held.chunks) == 1 and GONE not in held.party:
        words = held.chunks[0].words
    else:
        words = held.words(slots, out=word_matrix(len(slots), study.width, folder))
    held.chunks.clear()
    records = Records(study, parties_of(held), words, held.party[live], variants=variants)
    linkage = link(records, options).recut(ledger.cut)
    assert linkage.compared and linkage.searched
    pairs, (rows, floors) = linkage.compared.pairs, linkage.searched

    fresh = Holdings(ledger, held.party[slots], held.tags[slots])
    fresh.variants = np.stack([np.arange(len(live), len(slots)), variants], axis=1)
    ledger.fitted_run, ledger.nodes, ledger.floors = ledger.run, len(rows.first), list(floors)
    ledger.fitted_rows, ledger.changed_rows = len(live), 0
    ledger.uncounted_rows = (fresh.rows() - nodes_of(records, rows).sizes).astype(int).tolist()
    ledger.exclusive = [party.no_duplicates for party in linkage.run.parties]
    ledger.caution = linkage.summary.caution
    if renew:
        entries["issued"] = 0
    entries = identified(entries, linkage.labels, ledger)
    fresh.settled = padded(entries, len(slots))
    goes_on = not refit_is_due(fresh, len(slots), study, options)
    joins = search_plan(study, ledger.nodes, options.threshold).joins if goes_on else ()
    fresh.chunks = [Chunk(0, words, marks_of(words, joins, options.threads))]
    fresh.cells = np.empty((0, 3 + len(study.fields)), np.int8)
    if goes_on:
        fresh.edges = edges_of(fresh, records, np.arange(len(live)), rows, pairs)
        if not study.scheme.has_one_filter:
            learn_model(fresh, study, options).stamp(fresh.edges, slice(None))
    storage.save(fresh, folder)
    save_report(linkage.summary, folder)
    if study.recipient:
        uploaded = Uploaded.of(study, as_rows(entries["handle"]), linkage, ledger.run)
        save_release(linkage, uploaded, as_rows(entries["cluster_id"]), folder)
