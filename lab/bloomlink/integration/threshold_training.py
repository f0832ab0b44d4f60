"""Learning a threshold for one of the paper's distances from labelled rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bloomlink.evaluation import ClusterTypes, cluster_types
from bloomlink.integration.attributes import pooled
from bloomlink.integration.cleaned import Cleaned
from bloomlink.integration.paper_method import completed, linked_rows, search_of
from bloomlink.integration.settings import Algorithm, Settings
from bloomlink.integration.sources import Sources
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import Dendrogram

_MOST_THRESHOLDS = 200


@dataclass(frozen=True)
class Trial:
    threshold: float
    result: ClusterTypes

    @property
    def merit(self) -> float:
        """The harmonic mean of accuracy and completeness."""
        return 2 * self.result.exact / (self.result.clusters + self.result.entities)


@dataclass(frozen=True)
class Training:
    best: Trial
    """The threshold trained on all the rows."""
    folds: list[Trial]
    """Each fold's result at the threshold trained on the other folds."""
    curve: list[Trial]


def refuse_training(rows: int) -> None:
    if rows > limits.MAX_TRAINING_ROWS:
        raise BloomlinkError(
            f"Training takes at most {limits.MAX_TRAINING_ROWS:,} rows, and these files have "
            f"{rows:,}. Train on all the rows of a sample of the people."
        )


def train(sources: Sources, entities: Integers, settings: Settings, folds: int = 5) -> Training:
    """People are dealt into the folds, so that each fold has all the rows of its own."""
    people, person = np.unique(entities, return_inverse=True)
    if not 2 <= folds <= len(people):
        raise BloomlinkError(
            f"The truth has {len(people):,} people, who cannot fill {folds} folds. "
            "Ask for at least 2 folds and at most one for each person."
        )
    fold = np.random.default_rng(0).permutation(len(people))[person] % folds

    def tree(rows: Flags) -> Dendrogram:
        some = Cleaned.of(sources.cleaned.frame(rows))
        return whole_dendrogram(replace(sources, cleaned=some), settings)

    def tried(held: Flags) -> Trial:
        trained = best_of(threshold_curve(tree(~held), entities[~held], settings.proportional))
        labels = tree(held).cut(-trained.threshold)
        return Trial(trained.threshold, cluster_types(labels, entities[held]))

    curve = threshold_curve(whole_dendrogram(sources, settings), entities, settings.proportional)
    return Training(best_of(curve), [tried(fold == number) for number in range(folds)], curve)


def whole_dendrogram(sources: Sources, settings: Settings) -> Dendrogram:
    """Over every pair or, under TPA, over the pairs in its blocks."""
    pool = pooled(sources.cleaned, sources.kinds)
    algorithm = settings.algorithm or (Algorithm.TPA if settings.mer else Algorithm.IDS)
    settings = completed(pool, replace(settings, threshold=0, algorithm=algorithm))
    search = replace(search_of(settings), ceiling=math.inf, ordered=True, fced=False)
    return linked_rows(pool, settings, search)[0]


def threshold_curve(tree: Dendrogram, entities: Integers, proportional: bool) -> list[Trial]:
    return [
        Trial(float(threshold), cluster_types(tree.cut(-threshold), entities))
        for threshold in _thresholds(tree, proportional)
    ]


def best_of(curve: list[Trial]) -> Trial:
    """The middle one of the best, which is the furthest from a mistake on either side."""
    top = max(trial.merit for trial in curve)
    best = [trial for trial in curve if trial.merit == top]
    return best[(len(best) - 1) // 2]


def _thresholds(tree: Dendrogram, proportional: bool) -> Floats:
    if proportional:
        return np.arange(101) / 100
    distances = np.unique(np.append(np.abs(tree.height), 0.0))
    whole = np.arange(min(distances[-1], _MOST_THRESHOLDS))
    return np.union1d(distances[:: -(-len(distances) // _MOST_THRESHOLDS)], whole)
