"""The scale of a dendrogram: match probability, or Dice where the operator cuts by Dice."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bloomlink_common.arrays import Floats
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_linker.comparison.filters import dice, overlaps
from bloomlink_linker.model.contract import Pairs, Scorer
from bloomlink_linker.model.scorer import has_one_segment
from bloomlink_linker.records.nodes import Nodes

_EVEN_ODDS = 0.5
_LEAST_PROBABILITY = 0.02
_BLOCK_PAIRS = 1 << 19


@dataclass(frozen=True)
class Heights:
    scorer: Scorer
    unit: Literal["probability", "dice"]
    cut: float
    threads: int | None

    @classmethod
    def chosen(
        cls, nodes: Nodes, scorer: Scorer, threshold: float | None, threads: int | None
    ) -> "Heights":
        if threshold is None:
            return cls(scorer, "probability", _EVEN_ODDS, threads)
        unit: Literal["probability", "dice"]
        unit = "dice" if has_one_segment(nodes.study) else "probability"
        return cls(scorer, unit, threshold, threads)

    @property
    def floor(self) -> float:
        """The lowest merge worth keeping for a later cut."""
        return self.cut if self.unit == "dice" else min(self.cut, _LEAST_PROBABILITY)

    def of(self, nodes: Nodes, pairs: Pairs) -> tuple[Floats, Floats]:
        """Each pair's height, and its weight in an average."""
        height, weight = np.empty(len(pairs)), np.ones(len(pairs))

        def fill(span: slice) -> None:
            block = pairs[span]
            if self.unit == "dice":
                segment = nodes.study.segments[0]
                height[span] = dice(overlaps(nodes.words, segment, block.left, block.right))
            else:
                scores = self.scorer.score(nodes, block)
                height[span], weight[span] = scores.probability, scores.weight

        in_threads(fill, spans(len(pairs), _BLOCK_PAIRS), self.threads)
        return height, weight
