"""`bloomlink link`: a rehearsal from files to a folder of results."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bloomlink.evaluation import Pairwise, merge_curve, pairwise, read_truth
from bloomlink.evaluation.compared import Compared
from bloomlink.rehearsal.cluster_files import write_cluster_files
from bloomlink.rehearsal.protocol import Rehearsal, rehearse
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import load_study, save_study
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Options
from bloomlink_linker.report import REPORT_FILE, save_report
from bloomlink_linker.summary import Curves, Summary, TrueScore
from bloomlink_owner.drafting import Choices
from bloomlink_owner.reading import Table
from bloomlink_owner.secret import Secret


def link_to_folder(
    tables: Mapping[str, Table],
    out: Path,
    choices: Choices,
    options: Options,
    *,
    study: Path | None = None,
    secret: Path | None = None,
    truth: Path | None = None,
    no_duplicates: frozenset[str] = frozenset(),
) -> str:
    """Write the clusters, the summary and the run, and return what to tell the user."""
    given = load_study(study) if study else None
    ids = dict(zip(tables, in_threads(Table.ids, tables.values(), options.threads), strict=True))
    entities = read_truth(truth).entities(ids) if truth else None
    key = Secret.load(secret) if secret else None
    done = link_tables(tables, choices, options, given, key, no_duplicates)
    linkage = done.linkage
    summary = linkage.summary if entities is None else with_truth(linkage, entities)
    lines = [f"Fields of {name}:\n{t.mapping(done.study.fields)}" for name, t in tables.items()]
    lines += [*(f"Warning: {caution}" for caution in done.cautions), summary.in_words()]
    if summary.truth:
        lines.append(against_truth(summary.truth))
    savers: list[Callable[[Path], object]] = [
        lambda out: write_cluster_files(out, ids, linkage.labels, summary.model_dump(mode="json")),
        partial(save_report, summary),
        linkage.save,
    ]
    if linkage.compared:
        savers.append(Compared(*linkage.compared).save)
    in_threads(lambda save: save(out), savers, options.threads)
    if not given:
        save_study(done.study, out / "rehearsal.toml")
    return "\n".join([*lines, f"Wrote the clusters and {REPORT_FILE} to {out}."])


def link_tables(
    tables: Mapping[str, Table],
    choices: Choices,
    options: Options,
    study: Study | None,
    secret: Secret | None,
    no_duplicates: frozenset[str],
) -> Rehearsal:
    """A timed rehearsal, unless the user's choices contradict each other."""
    if unknown := no_duplicates - tables.keys():
        raise BloomlinkError(
            f"--no-duplicates names {min(unknown)}, but the parties are {', '.join(tables)}."
        )
    if study and choices not in (Choices(), Choices(scheme=study.scheme)):
        raise BloomlinkError("The study already fixes the encoding. Leave out its options.")
    start = time.perf_counter()
    done = rehearse(
        tables, choices, options, study=study, secret=secret, no_duplicates=no_duplicates
    )
    return replace(done, linkage=done.linkage.after("draft and encode", start))


def with_truth(linkage: Linkage, entities: Integers) -> Summary:
    """The summary, with the true score at its cut and at each cut of its estimates."""
    merges, cuts = linkage.dendrogram, linkage.summary.estimated.threshold
    curve = merge_curve(merges.left, merges.right, merges.height, entities)
    points = np.searchsorted(-curve.threshold, -np.array(cuts), side="right") - 1
    curves = Curves(
        threshold=cuts,
        precision=curve.precision[points].tolist(),
        recall=curve.recall[points].tolist(),
    )
    truth = TrueScore(**pairwise(linkage.labels, entities)._asdict(), curves=curves)
    return linkage.summary.model_copy(update={"truth": truth})


def against_truth(score: Pairwise | TrueScore) -> str:
    return (
        f"Against the truth: precision {score.precision:.3f}, recall {score.recall:.3f}, "
        f"F1 {score.f1:.3f}."
    )
