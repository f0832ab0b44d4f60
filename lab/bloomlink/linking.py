"""`bloomlink link`: a rehearsal from files to a folder of results."""

import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bloomlink.cluster_files import write_cluster_files
from bloomlink.evaluation import Pairwise, merge_curve, pairwise, read_truth
from bloomlink.rehearsal import rehearse
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study_file import load_study, save_study
from bloomlink_linker.linkage import Linkage
from bloomlink_linker.options import Options
from bloomlink_linker.report import REPORT_FILE, save_report
from bloomlink_linker.summary import Curves, Summary, TrueScore
from bloomlink_owner.drafting import Choices
from bloomlink_owner.reading import Table
from bloomlink_owner.secret import load_secret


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
    if unknown := no_duplicates - tables.keys():
        raise BloomlinkError(
            f"--no-duplicates names {min(unknown)}, but the parties are {', '.join(tables)}."
        )
    given = load_study(study) if study else None
    if given and choices not in (Choices(), Choices(scheme=given.scheme)):
        raise BloomlinkError(f"{study} already fixes the encoding. Leave out its options.")
    ids = {name: table.ids() for name, table in tables.items()}
    entities = read_truth(truth).entities(ids) if truth else None
    start = time.perf_counter()
    done = rehearse(
        tables,
        choices,
        options,
        study=given,
        secret=load_secret(secret) if secret else None,
        no_duplicates=no_duplicates,
    )
    linkage = done.linkage.after("draft and encode", start)
    summary = linkage.summary if entities is None else with_truth(linkage, entities)
    lines = [f"Fields of {name}:\n{t.mapping(done.study.fields)}" for name, t in tables.items()]
    lines += [*(f"Warning: {caution}" for caution in done.cautions), summary.in_words()]
    if summary.truth:
        lines.append(against_truth(summary.truth))
    write_cluster_files(out, ids, linkage.labels, summary.model_dump(mode="json"))
    save_report(summary, out)
    linkage.save(out)
    if not given:
        save_study(done.study, out / "rehearsal.toml")
    return "\n".join([*lines, f"Wrote the clusters and {REPORT_FILE} to {out}."])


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
