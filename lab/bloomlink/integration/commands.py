"""What `integrate`, `train` and `dendrogram` do, and what they tell the user."""

from collections.abc import Mapping
from pathlib import Path

from bloomlink.evaluation import ClusterTypes, read_truth
from bloomlink.evaluation.true_score import against_truth, true_score, with_truth
from bloomlink.integration import threshold_training
from bloomlink.integration.attributes import pooled
from bloomlink.integration.earlier_run import Facts
from bloomlink.integration.picture import picture
from bloomlink.integration.pipeline import integrated, prepared
from bloomlink.integration.settings import Settings
from bloomlink.integration.sources import gathered
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_owner.reading import Table

_PICTURE = Output("a picture of a cluster", rb'<svg [^>]*style="font: 12px monospace; background:')


def integrate_to_folder(
    tables: dict[str, Table],
    out: Path,
    settings: Settings,
    truth: Path | None,
    earlier: Path | None,
) -> str:
    """Empties `tables` once they are read, to free what they hold."""
    before = Clustered.load(earlier) if earlier else None
    sources, settings = prepared(tables, settings, before)
    entities = read_truth(truth).entities(sources.ids) if truth else None
    lines = [f"Fields of {name}:\n{table.mapping(table.fields)}" for name, table in tables.items()]
    tables.clear()
    result = integrated(sources, settings, before)
    summary = result.linkage.summary
    lines += [_method(result), summary.in_words()]
    if entities is not None:
        summary = with_truth(result.linkage, entities)
        equal = pooled(sources.cleaned, sources.kinds).record
        summary.exact = true_score(
            equal if sources.person is None else equal[sources.person], entities
        )
        lines += [against_truth(summary.truth), against_truth(summary.exact, "Exact matching")]
    result.save(out, summary)
    return "\n".join([*lines, f"Wrote the clusters to {out}."])


def draw_cluster(folder: Path, cluster: int, out: Path, *, force: bool = False) -> str:
    if out.suffix.lower() != ".svg":
        raise BloomlinkError("The picture is an SVG file. Give --out a name that ends in .svg.")
    _PICTURE.check(out, force=force)
    drawn = picture(Clustered.load(folder), cluster)
    with written(out) as file:
        file.write(drawn)
    return f"Wrote {out}."


def train_on_files(tables: Mapping[str, Table], truth: Path, settings: Settings, folds: int) -> str:
    threshold_training.refuse_training(sum(table.rows for table in tables.values()))
    sources = gathered(tables)
    found = threshold_training.train(
        sources, read_truth(truth).entities(sources.ids), settings, folds
    )
    trials = {f"Fold {number}": trial for number, trial in enumerate(found.folds, 1)}
    lines = [
        f"{name:<9} threshold {trial.threshold:<6g} {_percentages(trial.result)}"
        for name, trial in (trials | {"All rows": found.best}).items()
    ]
    advice = f"--threshold {found.best.threshold:g}"
    return "\n".join(
        [
            *lines,
            f"Integrate with --distance {settings.distance}, the same other options, and {advice}",
        ]
    )


def _percentages(types: ClusterTypes) -> str:
    return f"accuracy {types.accuracy:.1%}, completeness {types.completeness:.1%}"


def _method(result: Clustered) -> str:
    facts = Facts.of(result)
    if (settings := facts.settings).learned:
        method = f"learned; {len(facts.keys)} blocking keys; probability"
    else:
        algorithm = f"{settings.algorithm}{' with FCED' if settings.fced else ''}"
        kind = "proportional" if settings.proportional else "constant"
        method = f"{settings.distance}; {algorithm}; {kind} threshold"
    return f"Distance: {method} {settings.threshold:g}."
