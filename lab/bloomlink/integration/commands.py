"""What `integrate`, `train`, `recut` and `dendrogram` do, and what they tell the user."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bloomlink.evaluation import ClusterTypes, cluster_types, pairwise, read_truth
from bloomlink.evaluation.pairs import Labels
from bloomlink.integration import training
from bloomlink.integration.attributes import pooled
from bloomlink.integration.picture import picture
from bloomlink.integration.pipeline import integrated, prepared
from bloomlink.integration.result import Integration
from bloomlink.integration.settings import Settings
from bloomlink.integration.sources import gathered
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_owner.reading import Table


def integrate_to_folder(
    tables: Mapping[str, Table],
    out: Path,
    settings: Settings,
    truth: Path | None,
    earlier: Path | None,
) -> str:
    before = Integration.load(earlier) if earlier else None
    sources, settings = prepared(tables, settings, before)
    entities = read_truth(truth).entities(sources.ids) if truth else None
    result = integrated(sources, settings, before)
    lines = [f"Fields of {name}:\n{table.mapping(table.fields)}" for name, table in tables.items()]
    lines += _in_words(result)
    scores = {}
    if entities is not None:
        exact = pooled(sources.cleaned, sources.kinds).record
        scores = {"truth": _score(result.labels, entities), "exact": _score(exact, entities)}
        lines.append(_SCORE.format("Against the truth:", **scores["truth"]))
        lines.append(_SCORE.format("Exact matching:", **scores["exact"]))
    result.save(out, scores)
    return "\n".join([*lines, f"Wrote the clusters to {out}."])


def recut_to_folder(folder: Path, threshold: float, out: Path) -> str:
    result = Integration.load(folder).recut(threshold)
    result.save(out)
    return "\n".join([*_in_words(result), f"Wrote the clusters to {out}."])


def draw_cluster(folder: Path, cluster: int, out: Path) -> str:
    if out.suffix.lower() != ".svg":
        raise BloomlinkError("The picture is an SVG file. Give --out a name that ends in .svg.")
    drawn = picture(Integration.load(folder), cluster)
    with written(out) as file:
        file.write(drawn)
    return f"Wrote {out}."


def train_on_files(tables: Mapping[str, Table], truth: Path, settings: Settings, folds: int) -> str:
    training.refuse_training(sum(table.rows for table in tables.values()))
    sources = gathered(tables)
    found = training.train(sources, read_truth(truth).entities(sources.ids), settings, folds)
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


_SCORE = (
    "{:<18} precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, "
    "cluster accuracy {accuracy:.2%}, completeness {completeness:.2%}."
)


def _score(labels: Labels, entities: Labels) -> dict[str, Any]:
    types = cluster_types(labels, entities)
    whole = {"accuracy": types.accuracy, "completeness": types.completeness, "types": types.shares}
    return pairwise(labels, entities)._asdict() | whole


def _in_words(result: Integration) -> list[str]:
    settings, summary = result.run.settings, result.summary
    if settings.learned:
        method = f"learned; {len(result.run.keys)} blocking keys; probability"
    else:
        algorithm = f"{settings.algorithm}{' with FCED' if settings.fced else ''}"
        kind = "proportional" if settings.proportional else "constant"
        method = f"{settings.distance}; {algorithm}; {kind} threshold"
    return [
        f"Distance: {method} {result.threshold:g}.",
        f"{summary['rows']:,} rows make {summary['clusters']:,} clusters; "
        f"the largest has {summary['largest_cluster']:,}.",
    ]
