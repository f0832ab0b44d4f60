"""True precision, recall and ROC at every cut of a dendrogram or of scored pairs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bloomlink.evaluation.blocking import pair_totals
from bloomlink.evaluation.pairs import Labels, numbered
from bloomlink_common.arrays import Floats, Indexes, Integers


class Cut(NamedTuple):
    threshold: float
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Curve:
    """One point for each distinct score, from the strictest cut, which links nothing.

    A cut links what scores at least its threshold.
    """

    threshold: Floats
    linked: Integers
    hits: Integers
    true_pairs: int
    all_pairs: int

    @property
    def precision(self) -> Floats:
        return _shares(self.hits, self.linked)

    @property
    def recall(self) -> Floats:
        """Also the true positive rate."""
        return _shares(self.hits, self.true_pairs)

    @property
    def f1(self) -> Floats:
        return _shares(2 * self.hits, self.linked + self.true_pairs)

    @property
    def false_positive_rate(self) -> Floats:
        return (self.linked - self.hits) / max(self.all_pairs - self.true_pairs, 1)

    @property
    def area(self) -> float:
        """The area under the ROC curve, with all pairs that no cut links tied last."""
        return float(
            np.trapezoid(np.append(self.recall, 1), np.append(self.false_positive_rate, 1))
        )

    @property
    def best(self) -> Cut:
        """The strictest cut with the highest F1."""
        return self._cut(int(self.f1.argmax()))

    def at(self, threshold: float) -> Cut:
        point = np.count_nonzero(self.threshold >= threshold) - 1
        return self._cut(int(point))._replace(threshold=threshold)

    def _cut(self, point: int) -> Cut:
        columns = (self.threshold, self.precision, self.recall, self.f1)
        return Cut(*(float(column[point]) for column in columns))


def _shares(part: Integers, whole: Integers | int) -> Floats:
    return np.where(whole, part / np.maximum(whole, 1), 1.0)


def _curve(score: Floats, linked: Integers, hits: Integers, totals: tuple[int, int]) -> Curve:
    """From steps in order of falling score."""
    last_of_score = np.flatnonzero(score != np.append(score[1:], np.nan))
    return Curve(
        np.append(np.inf, score[last_of_score]),
        np.append(0, np.cumsum(linked)[last_of_score]),
        np.append(0, np.cumsum(hits)[last_of_score]),
        *totals,
    )


def pair_curve(
    left: Indexes | Integers,
    right: Indexes | Integers,
    score: NDArray[Any],
    entities: Labels,
    parties: Labels | None = None,
) -> Curve:
    """Each cut links its pairs and no others. Pass `parties` if all the pairs cross parties."""
    entity = numbered(entities)
    order = np.argsort(-score.astype(np.float64))
    hits = (entity[left] == entity[right])[order].astype(np.int64)
    return _curve(
        score[order].astype(np.float64), np.ones_like(hits), hits, pair_totals(entity, parties)
    )


def merge_curve(
    left: Indexes | Integers, right: Indexes | Integers, height: NDArray[Any], entities: Labels
) -> Curve:
    """Each merge joins the clusters that hold two rows; the higher it is, the earlier.

    Negate distances to use them as heights.
    """
    from bloomlink.evaluation.merges import pairs_by_merge

    entity = numbered(entities)
    order = np.argsort(-height.astype(np.float64), kind="stable")
    linked, hits = pairs_by_merge(left[order], right[order], entity)
    return _curve(height[order].astype(np.float64), linked, hits, pair_totals(entity, None))
