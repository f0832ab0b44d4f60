"""From a dendrogram and its cut to their summary."""

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers
from bloomlink_common.pages.counts import LEAST_COUNT, coarse
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.summary.run import Run
from bloomlink_linker.summary.schema import Curves, Overlap, Sizes, Summary
from bloomlink_linker.summary.warning import warnings_of

_LEAST_SIZES = (1, 2, 3, 4, 5, 6, 11, 21, 101)
_CUTS = 50


def summarise(
    run: Run,
    dendrogram: Dendrogram,
    confidence: Floats,
    threshold: float,
    party: Bytes,
    labels: Indexes,
) -> Summary:
    size = np.bincount(labels)
    estimated, precision, recall = Curves(), None, None
    if run.unit != "distance":
        estimated, precision, recall = _estimates(run, dendrogram, confidence, threshold)
    overlap = _overlap(run.names, party, labels, size)
    # An exact total would give away a tiny party, and exact clusters a handful of links.
    rows = len(party) if all(member.rows for member in run.parties) else coarse(len(party))
    return Summary(
        run=run,
        threshold=threshold,
        rows=rows,
        clusters=len(size) if len(party) - len(size) >= LEAST_COUNT else coarse(len(size)),
        linked_rows=int(size[size > 1].sum()),
        estimated_precision=precision,
        estimated_recall=recall,
        warnings=warnings_of(run, overlap),
        overlap=overlap,
        sizes=_sizes(size),
        estimated=estimated,
    )


def _estimates(
    run: Run, dendrogram: Dendrogram, confidence: Floats, threshold: float
) -> tuple[Curves, float, float]:
    """Precision and recall at many cuts and at this one, if each merge is as right as it says."""
    cuts = np.union1d(np.linspace(run.floor, 1, _CUTS).round(4)[1:-1], [run.floor, threshold])
    merges = np.searchsorted(-dendrogram.height, -cuts, side="right")
    added = dendrogram.pairs_added()
    linked = np.append(0, np.cumsum(added))[merges]
    true = np.append(0, np.cumsum(added * confidence))
    every = true[-1] * (1 + run.unseen) * (1 + run.observed.below_floor)
    precision = np.where(linked, true[merges] / np.maximum(linked, 1), 1.0)
    recall = true[merges] / every if every else np.ones(len(merges))
    here, shown = np.searchsorted(cuts, threshold), merges >= LEAST_COUNT
    curves = Curves(
        threshold=cuts[shown].tolist(),
        precision=precision[shown].tolist(),
        recall=recall[shown].tolist(),
    )
    return curves, precision[here], recall[here]


def _overlap(names: list[str], party: Bytes, labels: Indexes, size: Integers) -> list[Overlap]:
    linked = (size > 1)[labels]
    party, labels = party[linked], labels[linked]
    held = [np.unique(labels[party == index], return_counts=True) for index in range(len(names))]
    members = np.zeros(len(size), np.uint64)
    for index, (clusters, _) in enumerate(held):
        members[clusters] |= np.uint64(1 << index)
    overlap = []
    for own, (clusters, rows) in zip(names, held, strict=True):
        present = members[clusters]
        shared: dict[str, int | None] = {
            name: int(rows @ (rows > 1 if name == own else present & np.uint64(1 << index) > 0))
            for index, name in enumerate(names)
        }
        overlap.append(Overlap(party=own, linked_rows=int(rows.sum()), shared_rows=shared))
    return overlap


def _sizes(size: Integers) -> list[Sizes]:
    """The bins are fixed, because where they ended would show the largest cluster."""
    clusters = np.bincount(size)
    stops = (*_LEAST_SIZES[1:], None)
    return [
        Sizes(least=least, most=stop and stop - 1, clusters=int(clusters[least:stop].sum()))
        for least, stop in zip(_LEAST_SIZES, stops, strict=True)
    ]
