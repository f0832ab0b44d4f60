"""A run's summary with its true scores beside the estimated ones."""

import numpy as np

from bloomlink.evaluation.clusters import cluster_types
from bloomlink.evaluation.curves import merge_curve
from bloomlink.evaluation.pairs import Labels, Pairwise, pairwise
from bloomlink_common.arrays import Integers
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.summary import Curves, Summary, TrueScore


def true_score(labels: Labels, entities: Labels) -> TrueScore:
    types = cluster_types(labels, entities)
    return TrueScore(
        **pairwise(labels, entities)._asdict(),
        accuracy=types.accuracy,
        completeness=types.completeness,
        types=types.shares,
    )


def with_truth(linkage: Linkage, entities: Integers) -> Summary:
    """The summary, with the true score at its cut and at each cut of its estimates."""
    truth, merges = true_score(linkage.labels, entities), linkage.dendrogram
    if cuts := linkage.summary.estimated.threshold:
        curve = merge_curve(merges.left, merges.right, merges.height, entities)
        points = np.searchsorted(-curve.threshold, -np.array(cuts), side="right") - 1
        precision, recall = curve.precision[points].tolist(), curve.recall[points].tolist()
        truth.curves = Curves(threshold=cuts, precision=precision, recall=recall)
    return linkage.summary.model_copy(update={"truth": truth})


def against_truth(score: Pairwise | TrueScore | None, label: str = "Against the truth") -> str:
    assert score
    line = f"{label}: precision {score.precision:.3f}, recall {score.recall:.3f}, F1 {score.f1:.3f}"
    if isinstance(score, TrueScore):
        line += f", cluster accuracy {score.accuracy:.2%}, completeness {score.completeness:.2%}"
    return f"{line}."
