"""`bloomlink link`: a rehearsal from files to a folder of results."""

from collections.abc import Mapping
from pathlib import Path

from bloomlink.cluster_files import write_cluster_files
from bloomlink.evaluation import Pairwise, pairwise, read_truth
from bloomlink.rehearsal import rehearse
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study_file import load_study, save_study
from bloomlink_linker.options import Options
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
    done = rehearse(
        tables,
        choices,
        options,
        study=given,
        secret=load_secret(secret) if secret else None,
        no_duplicates=no_duplicates,
    )
    linkage = done.linkage
    summary = linkage.summary.model_dump(mode="json")
    lines = [f"Fields of {name}:\n{t.mapping(done.study.fields)}" for name, t in tables.items()]
    lines += [*(f"Warning: {caution}" for caution in done.cautions), linkage.summary.in_words()]
    if entities is not None:
        score = pairwise(linkage.labels, entities)
        summary["truth"] = score._asdict()
        lines.append(against_truth(score))
    write_cluster_files(out, ids, linkage.labels, summary)
    linkage.save(out)
    if not given:
        save_study(done.study, out / "rehearsal.toml")
    return "\n".join([*lines, f"Wrote the clusters to {out}."])


def against_truth(score: Pairwise) -> str:
    return (
        f"Against the truth: precision {score.precision:.3f}, recall {score.recall:.3f}, "
        f"F1 {score.f1:.3f}."
    )
