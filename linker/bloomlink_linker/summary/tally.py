"""The counts behind a summary. Those of parts of a dendrogram that share no row add up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.options import EVEN_ODDS, LEAST_PROBABILITY
from bloomlink_linker.summary.run import Run

LEAST_SIZES = (1, 2, 3, 4, 5, 6, 11, 21, 101)
"""The bins are fixed, because where they ended would show the largest cluster."""
LANDMARKS = (0.1, EVEN_ODDS, 0.9, 0.99, 0.999, 0.9999)
"""Probabilities at which every run is estimated. The last is the highest."""
_CUTS = 50


@dataclass(frozen=True)
class Tally:
    rows: int
    sizes: Integers
    """The clusters in each bin of LEAST_SIZES."""
    overlap: Integers
    """For each party: its linked rows, its people, and by party its shared rows and people."""
    even_overlap: Integers
    """The same at even odds, where there is a model."""
    merges: Floats
    """Shape (4, cuts + 1), above each cut and then in all: the merges, the right ones, the pairs
    that they link, and the true ones."""

    @classmethod
    def of(
        cls,
        run: Run,
        dendrogram: Dendrogram,
        confidence: Floats,
        threshold: float,
        party: Bytes,
        labels: Indexes,
    ) -> Self:
        size, merges = np.bincount(labels), np.empty((4, 0))
        overlap = even = _overlap(len(run.parties), party, labels)
        if run.unit == "probability" and threshold != EVEN_ODDS:
            even = _overlap(len(run.parties), party, dendrogram.cut(EVEN_ODDS))
        if run.unit != "distance":
            cuts, added = np.append(cuts_of(run, threshold), -np.inf), dendrogram.pairs_added()
            made = np.searchsorted(-dendrogram.height, -cuts, side="right")
            sums = (confidence, added, added * confidence)
            merges = np.stack([made, *(np.append(0, np.cumsum(each))[made] for each in sums)])
        sizes = np.add.reduceat(np.bincount(size, minlength=LEAST_SIZES[-1] + 1), LEAST_SIZES)
        return cls(len(party), sizes, overlap, even, merges)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(own + getattr(other, name) for name, own in vars(self).items()))


def cuts_of(run: Run, threshold: float) -> Floats:
    """Even steps in Dice or, since most probabilities are near 1, in their log odds."""
    if run.unit == "dice":
        cuts = np.linspace(run.floor, 1, _CUTS).round(4)
    else:
        odds = np.geomspace(LEAST_PROBABILITY, 1 / (1 - LANDMARKS[-1]), _CUTS)[:-1]
        cuts = np.append((odds / (1 + odds)).round(4), LANDMARKS)
    return np.union1d(cuts[cuts > run.floor], [run.floor, threshold])


def _overlap(parties: int, party: Bytes, labels: Indexes) -> Integers:
    size = np.bincount(labels)
    linked = (size > 1)[labels]
    alone = np.bincount(party[~linked], minlength=parties)
    party, labels = party[linked], labels[linked]
    held = [np.unique(labels[party == index], return_counts=True) for index in range(parties)]
    members = np.zeros(len(size), np.uint64)
    for index, (clusters, _) in enumerate(held):
        members[clusters] |= np.uint64(1 << index)
    counts = []
    for own, (clusters, rows) in enumerate(held):
        present = members[clusters]
        shared = [present & np.uint64(1 << index) > 0 for index in range(parties)]
        shared[own] = rows > 1
        by_party = [rows @ both for both in shared] + [both.sum() for both in shared]
        counts.append([rows.sum(), len(clusters) + alone[own], *by_party])
    return np.array(counts, np.int64)
