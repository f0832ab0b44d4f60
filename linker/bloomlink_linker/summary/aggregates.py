"""From a dendrogram and its cut to their summary."""

from typing import Literal

import numpy as np

from bloomlink_common import __version__
from bloomlink_common.arrays import Bytes, Flags, Floats, Indexes, Integers
from bloomlink_common.pages.counts import LEAST_COUNT, coarse, expected
from bloomlink_common.pages.templates import today
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.options import EVEN_ODDS, LEAST_PROBABILITY
from bloomlink_linker.summary.run import Run
from bloomlink_linker.summary.schema import Curves, Errors, Overlap, Sizes, Summary
from bloomlink_linker.summary.warning import Finding, findings_of

_LEAST_SIZES = (1, 2, 3, 4, 5, 6, 11, 21, 101)
_CUTS = 50
_FEWEST_JUDGED = 50
"""The estimates from fewer links are too rough to hold against a run."""
LANDMARKS = (0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
"""Probabilities at which every run is estimated. The last is the highest."""


def summarise(
    run: Run,
    dendrogram: Dendrogram,
    confidence: Floats,
    threshold: float,
    party: Bytes,
    labels: Indexes,
) -> Summary:
    size = np.bincount(labels)
    estimated, precision, recall, errors = Curves(), None, None, None
    if run.unit != "distance":
        estimated, precision, recall = _estimates(run, dendrogram, confidence, threshold)
        errors = _errors(run, confidence, dendrogram.height >= threshold)
    overlap = _overlap(run.names, party, labels, size)
    findings = _findings(
        run, dendrogram, confidence, party, threshold, overlap, (precision or 0, recall or 0)
    )
    faults = [finding.fault for finding in findings if finding.fault]
    # An exact total would give away a tiny party, and exact clusters a handful of links.
    rounded: list[Literal["rows", "clusters"]] = []
    if not all(member.rows for member in run.parties):
        rounded.append("rows")
    if (links := len(party) - len(size)) < LEAST_COUNT:
        rounded.append("clusters")
    return Summary(
        made=today(),
        version=__version__,
        run=run,
        threshold=threshold,
        rows=coarse(len(party)) if "rows" in rounded else len(party),
        clusters=coarse(len(size)) if "clusters" in rounded else len(size),
        rounded=rounded,
        links=links,
        estimated_errors=errors,
        linked_rows=int(size[size > 1].sum()),
        estimated_precision=precision,
        estimated_recall=recall,
        warnings=[finding.warning for finding in findings],
        reliable=not faults,
        caution=f"This run is not reliable: {faults[0]}." if faults else None,
        overlap=overlap,
        sizes=_sizes(size),
        estimated=estimated,
    )


def _findings(
    run: Run,
    dendrogram: Dendrogram,
    confidence: Floats,
    party: Bytes,
    cut: float,
    overlap: list[Overlap],
    estimates: tuple[float, float],
) -> list[Finding]:
    """Judged at even odds where there is a model, so that no strict cut is blamed on the data."""
    if run.unit != "probability":
        return findings_of(run, overlap, None)
    if cut != EVEN_ODDS:
        labels = dendrogram.cut(EVEN_ODDS)
        overlap = _overlap(run.names, party, labels, np.bincount(labels))
        estimates = _estimates(run, dendrogram, confidence, EVEN_ODDS)[1:]
    enough = np.count_nonzero(dendrogram.height >= EVEN_ODDS) >= _FEWEST_JUDGED
    return findings_of(run, overlap, estimates if enough else None)


def _estimates(
    run: Run, dendrogram: Dendrogram, confidence: Floats, threshold: float
) -> tuple[Curves, float, float]:
    """Precision and recall at many cuts and at this one, if each merge is as right as it says."""
    cuts = np.union1d(_cuts(run), [run.floor, threshold])
    merges = np.searchsorted(-dendrogram.height, -cuts, side="right")
    added = dendrogram.pairs_added()
    linked = np.append(0, np.cumsum(added))[merges]
    true = np.append(0, np.cumsum(added * confidence))
    every = true[-1] * (1 + run.hidden)
    precision = np.where(linked, true[merges] / np.maximum(linked, 1), 1.0)
    recall = true[merges] / every if every else np.ones(len(merges))
    here, shown = np.searchsorted(cuts, threshold), merges >= LEAST_COUNT
    curves = Curves(
        threshold=cuts[shown].tolist(),
        precision=precision[shown].tolist(),
        recall=recall[shown].tolist(),
    )
    return curves, precision[here], recall[here]


def _cuts(run: Run) -> Floats:
    """Even steps in Dice or, since most probabilities are near 1, in their log odds."""
    if run.unit == "dice":
        cuts = np.linspace(run.floor, 1, _CUTS).round(4)
    else:
        odds = np.geomspace(LEAST_PROBABILITY, 1 / (1 - LANDMARKS[-1]), _CUTS)[:-1]
        cuts = np.append((odds / (1 + odds)).round(4), LANDMARKS)
    return cuts[cuts > run.floor]


def _errors(run: Run, confidence: Floats, made: Flags) -> Errors:
    missed = confidence[~made].sum() + confidence.sum() * run.hidden
    return Errors(wrong=expected((1 - confidence[made]).sum()), missed=expected(missed))


def _overlap(names: list[str], party: Bytes, labels: Indexes, size: Integers) -> list[Overlap]:
    linked = (size > 1)[labels]
    alone = np.bincount(party[~linked], minlength=len(names))
    party, labels = party[linked], labels[linked]
    held = [np.unique(labels[party == index], return_counts=True) for index in range(len(names))]
    members = np.zeros(len(size), np.uint64)
    for index, (clusters, _) in enumerate(held):
        members[clusters] |= np.uint64(1 << index)
    overlap = []
    for own, (clusters, rows), single in zip(names, held, alone, strict=True):
        present = members[clusters]
        shared = {name: present & np.uint64(1 << index) > 0 for index, name in enumerate(names)}
        del shared[own]
        overlap.append(
            Overlap(
                party=own,
                linked_rows=int(rows.sum()),
                shared_rows={name: int(rows @ shared.get(name, rows > 1)) for name in names},
                people=int(len(clusters) + single),
                shared_people={name: int(both.sum()) for name, both in shared.items()},
            )
        )
    return overlap


def _sizes(size: Integers) -> list[Sizes]:
    """The bins are fixed, because where they ended would show the largest cluster."""
    clusters = np.bincount(size)
    stops = (*_LEAST_SIZES[1:], None)
    return [
        Sizes(least=least, most=stop and stop - 1, clusters=int(clusters[least:stop].sum()))
        for least, stop in zip(_LEAST_SIZES, stops, strict=True)
    ]
