"""Every measure that a stored result allows."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bloomlink.evaluation.blocking import Blocking, judge_candidates
from bloomlink.evaluation.clusters import ClusterTypes, cluster_types
from bloomlink.evaluation.curves import Curve, merge_curve
from bloomlink.evaluation.pairs import Confusion, confusion, numbered, pairs_among, share
from bloomlink.evaluation.person_links import PersonLinks, person_links
from bloomlink.evaluation.results import Result, read_result
from bloomlink.evaluation.truth import Truth, read_truth
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written

_TYPES = ("I", "II", "III", "IV")
_PEOPLE = "Links between people across parties"


@dataclass(frozen=True)
class Measures:
    rows: int
    pairs: Confusion
    clusters: ClusterTypes
    curve: Curve | None
    distances: bool
    """Whether the curve's thresholds are negated distances."""
    blocking: Blocking | None
    pairs_compared: int | None
    people: PersonLinks | None
    """Links between people across parties. One party has none."""
    groups: dict[str, PersonLinks]
    """The same, for each group that the truth marks."""

    def by_section(self) -> dict[str, dict[str, Any]]:
        """Only the sections that the result allows."""
        pairs, clusters = self.pairs, self.clusters
        sections = {
            "rows": {"rows": self.rows, "people": clusters.entities, "clusters": clusters.clusters},
            "pairs": {**pairs.pairwise._asdict(), "accuracy": pairs.accuracy, **asdict(pairs)},
            "clusters": {
                "accuracy": clusters.accuracy,
                "completeness": clusters.completeness,
                **{f"type_{n}": part for n, part in zip(_TYPES, clusters.shares, strict=True)},
            },
            "people": self.people.figures() if self.people else {},
            "groups": {name: links.figures() for name, links in self.groups.items()},
            "best_cut": self._best_cut(),
            "search": self._search(),
        }
        return {name: section for name, section in sections.items() if section}

    def in_words(self) -> str:
        titled: dict[str, dict[str, Any]] = {}
        for key, section in self.by_section().items():
            if key == "groups":
                titled |= {f"{_PEOPLE}, group {name}": own for name, own in section.items()}
            else:
                titled[_PEOPLE if key == "people" else key.replace("_", " ").capitalize()] = section
        lines = []
        for title, section in titled.items():
            lines.append(title)
            for name, value in section.items():
                label = {"f1": "F1", "roc_area": "area under ROC"}.get(name, name.replace("_", " "))
                lines.append(f"  {label:<20}{_shown(name, value):>18}")
        return "\n".join(lines)

    def points(self) -> pl.DataFrame:
        """The measures at every cut."""
        if self.curve is None:
            raise BloomlinkError(
                "--curve needs a dendrogram. Name the folder of a run that kept one."
            )
        curve = self.curve
        return pl.DataFrame(
            {
                "threshold": self._in_own_unit(curve.threshold),
                "precision": curve.precision,
                "recall": curve.recall,
                "f1": curve.f1,
                "true_positive_rate": curve.recall,
                "false_positive_rate": curve.false_positive_rate,
            }
        )

    def _in_own_unit(self, height: Any) -> Any:
        return 0 - height if self.distances else height

    def _best_cut(self) -> dict[str, Any]:
        if self.curve is None:
            return {}
        best = self.curve.best
        linking = best.threshold <= self.curve.threshold[1:].max(initial=float("-inf"))
        threshold = self._in_own_unit(best.threshold) if linking else None
        return {**best._asdict(), "threshold": threshold, "roc_area": self.curve.area}

    def _search(self) -> dict[str, Any]:
        if found := self.blocking:
            return {
                "pairs_compared": found.compared,
                "pairs_completeness": found.pairs_completeness,
                "pairs_quality": found.pairs_quality,
                "reduction_ratio": found.reduction_ratio,
            }
        if self.pairs_compared is None:
            return {}
        reduction = 1 - share(self.pairs_compared, pairs_among(self.rows))
        return {"pairs_compared": self.pairs_compared, "reduction_ratio": reduction}


def _shown(name: str, value: float | None) -> str:
    if value is None:
        return "above every merge"
    if name == "threshold":
        return repr(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.6f}"


def measure(result: Result, truth: Truth) -> Measures:
    labels = pl.concat(truth.labels(party, own) for party, own in result.ids.items())
    entities = numbered(labels)
    party = np.repeat(np.arange(len(result.ids)), [len(own) for own in result.ids.values()])
    across = len(result.ids) > 1
    groups = truth.groups(labels) if across else {}
    linkage = result.linkage
    tree = linkage.dendrogram if linkage and linkage.run.hierarchical else None
    return Measures(
        len(entities),
        confusion(result.labels, entities),
        cluster_types(result.labels, entities),
        merge_curve(tree.left, tree.right, tree.height, entities) if tree else None,
        bool(linkage and linkage.run.unit == "distance"),
        judge_candidates(linkage.compared, entities) if linkage and linkage.compared else None,
        linkage.run.search.candidates if linkage else None,
        person_links(result.labels, entities, party) if across else None,
        {name: person_links(result.labels, entities, party, own) for name, own in groups.items()},
    )


def evaluate_files(
    paths: Sequence[Path], truth: Path, curve: Path | None, as_json: bool, *, force: bool = False
) -> str:
    """Write the curve if asked, and return what to tell the user."""
    result = read_result(paths)
    parties = [path / f"{party}.csv" for path in paths if path.is_dir() for party in result.ids]
    curves = Output("a file of curves", rb"threshold,precision,recall,f1,true_positive_rate,")
    curves.check(curve, force=force, inputs=[*paths, *parties, truth])
    measures = measure(result, read_truth(truth))
    if curve:
        points = measures.points()
        with written(curve) as file:
            points.write_csv(file)
    if as_json:
        return json.dumps({"format": 1, **measures.by_section()}, indent=1)
    return measures.in_words()
