"""From a dendrogram and its cut to their summary."""

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.summary.counts import LEAST_COUNT, coarse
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
    cuts = np.union1d(np.linspace(run.floor, 1, _CUTS).round(4)[1:-1], [run.floor, threshold])
    merges = np.searchsorted(-dendrogram.height, -cuts, side="right")
    unseen = (1 + run.unseen) * (1 + run.observed.below_floor) - 1
    precision, recall = _estimates(dendrogram, confidence, merges, unseen)
    here, shown = np.searchsorted(cuts, threshold), merges >= LEAST_COUNT
    overlap = _overlap([member.name for member in run.parties], party, labels, size)
    # An exact total would give away a tiny party, and exact clusters a handful of links.
    rows = len(party) if all(member.rows for member in run.parties) else coarse(len(party))
    return Summary(
        run=run,
        threshold=threshold,
        rows=rows,
        clusters=len(size) if shown[here] else coarse(len(size)),
        linked_rows=int(size[size > 1].sum()),
        estimated_precision=precision[here],
        estimated_recall=recall[here],
        warnings=warnings_of(run, overlap),
        overlap=overlap,
        sizes=_sizes(size),
        estimated=Curves(
            threshold=cuts[shown].tolist(),
            precision=precision[shown].tolist(),
            recall=recall[shown].tolist(),
        ),
    )


def _estimates(
    dendrogram: Dendrogram, confidence: Floats, merges: Integers, unseen: float
) -> tuple[Floats, Floats]:
    """Precision and recall after so many merges, if each is as right as its confidence says."""
    added = dendrogram.pairs_added()
    linked = np.append(0, np.cumsum(added))[merges]
    true = np.append(0, np.cumsum(added * confidence))
    precision = np.where(linked, true[merges] / np.maximum(linked, 1), 1.0)
    return precision, true[merges] / true[-1] / (1 + unseen) if true[-1] else np.ones(len(merges))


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
