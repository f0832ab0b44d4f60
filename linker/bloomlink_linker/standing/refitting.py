"""A run that links all rows afresh, and when one is due."""

from pathlib import Path

import numpy as np

from bloomlink_common.study import Study
from bloomlink_linker.offline import save_summary
from bloomlink_linker.options import Options, Search
from bloomlink_linker.pipeline import link
from bloomlink_linker.planning import search_plan
from bloomlink_linker.records import Records
from bloomlink_linker.scoring import Pairs
from bloomlink_linker.scoring.by_field import FieldScorer
from bloomlink_linker.search.growing import EXACT_ROWS
from bloomlink_linker.standing import storage
from bloomlink_linker.standing.extending import slot_pairs
from bloomlink_linker.standing.finding import parties_of
from bloomlink_linker.standing.holdings import GONE, Chunk, Holdings
from bloomlink_linker.standing.identities import identified
from bloomlink_linker.standing.marks import marks_of
from bloomlink_linker.standing.model import save_model
from bloomlink_linker.uploads import word_matrix

_MOST_CHANGE = 0.02
"""The share of all rows that may change under one fit."""
_FEW_ROWS = 100
"""One party may change by half under one fit, and a tiny one by this much more."""
_MOST_SCANNED = 15_000
"""An exact scan for more new rows costs more than a forest for all."""


def refit_is_due(held: Holdings, stored: int, study: Study, options: Options) -> bool:
    ledger = held.ledger
    changed, fitted = np.array(ledger.changed_rows), np.array(ledger.fitted_rows)
    if fitted.sum() <= EXACT_ROWS or changed.sum() > _MOST_CHANGE * fitted.sum():
        return True
    if (changed > fitted / 2 + _FEW_ROWS).any():
        return True
    scans = bool(search_plan(study, ledger.nodes, options.threshold).scans)
    return scans and (options.search is Search.TREE or len(held.party) - stored > _MOST_SCANNED)


def refit(held: Holdings, study: Study, options: Options, folder: Path, *, renew: bool) -> None:
    """Write a run with no empty slot, and its report. With `renew`, every cluster ID is new."""
    ledger, live = held.ledger, held.live()
    entries = held.entries(live)
    if not ledger.fitted_run and len(held.chunks) == 1 and GONE not in held.party:
        words = held.chunks[0].words
    else:
        words = held.words(live, out=word_matrix(len(live), study.width, folder))
    held.chunks.clear()
    records = Records(study, parties_of(held), words, held.party[live])
    linkage = link(records, options).recut(ledger.cut)
    assert linkage.compared and linkage.fit
    fit, (left, right, _) = linkage.fit, linkage.compared

    ledger.fitted_run, ledger.nodes, ledger.floors = ledger.run, len(fit.rows.first), [*fit.floors]
    ledger.fitted_rows = np.bincount(records.party, minlength=len(ledger.parties)).tolist()
    ledger.changed_rows = [0] * len(ledger.parties)
    ledger.exclusive = [party.no_duplicates for party in linkage.run.parties]
    if renew:
        entries["issued"] = 0
    joins = search_plan(study, ledger.nodes, options.threshold).joins
    fresh = Holdings(ledger, records.party, held.tags[live])
    fresh.chunks = [Chunk(0, words, marks_of(words, joins, options.threads))]
    fresh.settled = identified(entries, linkage.labels, ledger)
    slots = np.arange(len(live))
    fresh.pairs, fresh.strong = slot_pairs(slots, fit.rows, Pairs(left, right), fit.strong)
    storage.save(fresh, folder)
    if isinstance(fit.scorer, FieldScorer):
        save_model(fit.scorer, fit.parties, folder)
    save_summary(linkage.summary, folder)
