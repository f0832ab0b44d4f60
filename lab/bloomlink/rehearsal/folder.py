"""`bloomlink link`: a rehearsal from files to a folder of results."""

from collections.abc import Mapping
from pathlib import Path

from bloomlink.evaluation import read_truth
from bloomlink.evaluation.true_score import against_truth, with_truth
from bloomlink.rehearsal.protocol import REHEARSAL_STUDY_ID, rehearse
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.runtime.outputs import Output
from bloomlink_common.study_file import load_study, save_study
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_linker.options import Options
from bloomlink_linker.report import REPORT_FILE
from bloomlink_owner.drafting import Choices
from bloomlink_owner.reading import Table
from bloomlink_owner.secret import Secret

_DRAFT_FILE = "rehearsal.toml"
_DRAFT = Output("a rehearsal's study", rb'(\w+ = \d+\n)+id = "%b"' % REHEARSAL_STUDY_ID.encode())


def link_to_folder(
    tables: Mapping[str, Table],
    out: Path,
    choices: Choices,
    options: Options,
    *,
    study: Path | None = None,
    secret: Path | None = None,
    truth: Path | None = None,
    force: bool = False,
    no_duplicates: frozenset[str] = frozenset(),
) -> str:
    """Write the clusters, the summary and the run, and return what to tell the user."""
    _DRAFT.check(None if study else out / _DRAFT_FILE, force=force)
    given = load_study(study) if study else None
    ids = dict(zip(tables, in_threads(Table.ids, tables.values(), options.threads), strict=True))
    entities = read_truth(truth).entities(ids) if truth else None
    key = Secret.load(secret) if secret else None
    done = rehearse(tables, choices, options, study=given, secret=key, no_duplicates=no_duplicates)
    linkage = done.linkage
    summary = linkage.summary if entities is None else with_truth(linkage, entities)
    lines = [f"Fields of {name}:\n{t.mapping(done.study.fields)}" for name, t in tables.items()]
    lines += [*(f"Warning: {caution}" for caution in done.cautions), summary.in_words()]
    if summary.truth:
        lines.append(against_truth(summary.truth))
    Clustered(linkage, ids, linkage.labels).save(out, summary)
    if not given:
        save_study(done.study, out / _DRAFT_FILE)
    return "\n".join([*lines, f"Wrote the clusters and {REPORT_FILE} to {out}."])
