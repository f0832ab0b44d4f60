"""A standing project's next run, written to a new folder. The last run's is only read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from bloomlink_common.study.schema import Study
from bloomlink_linker.clustering import agglomerate
from bloomlink_linker.engines.standing import storage
from bloomlink_linker.engines.standing.changes import first_holdings, take_change
from bloomlink_linker.engines.standing.full_run import refit, refit_is_due
from bloomlink_linker.engines.standing.incremental_run import extend
from bloomlink_linker.engines.standing.marks import marks_of, rows_with
from bloomlink_linker.engines.standing.slots import Holdings
from bloomlink_linker.options import Method, Options
from bloomlink_linker.records.nodes import number_nodes, row_digests
from bloomlink_linker.search import Join
from bloomlink_linker.search.joining import join_all

Changes = Sequence[tuple[str, Path]]
"""Each one's party and file, in the order that they were accepted."""


def first_run(
    uploads: Mapping[str, Path],
    changes: Changes,
    study: Study,
    options: Options,
    folder: Path,
    run: int,
) -> None:
    held = first_holdings(uploads, study, asdict(options), folder)
    _begin(held, changes, study, folder, run)
    refit(held, study, options, folder, renew=False)


def next_run(
    last: Path, changes: Changes, study: Study, threads: int | None, folder: Path, run: int
) -> None:
    held = storage.load(last)
    options, stored = _options(held, threads), len(held.party)
    declared = list(held.ledger.no_duplicates)
    _begin(held, changes, study, folder, run)
    due = declared != held.ledger.no_duplicates or refit_is_due(held, stored, study, options)
    if not due and extend(held, stored, study, options):
        storage.save(held, folder, last)
    else:
        refit(held, study, options, folder, renew=False)


def recut_run(last: Path, threshold: float | None, study: Study, folder: Path, run: int) -> None:
    """Every cluster gets a new ID, and later runs keep the cut."""
    held = storage.load(last)
    held.ledger.cut = threshold
    _begin(held, (), study, folder, run)
    refit(held, study, _options(held, held.ledger.options["threads"]), folder, renew=True)


def warm_up() -> None:
    """Load the larger kernels, which takes about as long as a small change does in all."""
    nothing, words, joins = np.empty(0, np.int32), np.ones((2, 1), np.uint64), [Join((0,))]
    marks = marks_of(words, joins, 1)
    rows_with(marks, marks, 1)
    join_all(words, joins)
    number_nodes(words, row_digests(words), np.zeros(2, np.uint8))
    agglomerate(1, nothing, nothing, np.empty(0), Method.AVERAGE).cut(0)


def _begin(held: Holdings, changes: Changes, study: Study, folder: Path, run: int) -> None:
    held.ledger.run = run
    for party, path in changes:
        take_change(held, party, path, study, folder)


def _options(held: Holdings, threads: int | None) -> Options:
    return replace(Options.of(held.ledger.options), threads=threads)
