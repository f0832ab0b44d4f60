"""The scorer of schemes with one segment: `clk` and `rlb`."""

from dataclasses import dataclass

import numpy as np

from bloomlink_linker.nodes import Nodes
from bloomlink_linker.scoring.comparing import dice, overlaps
from bloomlink_linker.scoring.contract import Pairs, Scores


@dataclass(frozen=True)
class DiceScorer:
    valley: float
    unseen: float = 0.0

    def score(self, nodes: Nodes, pairs: Pairs) -> Scores:
        found = dice(overlaps(nodes.words, nodes.study.segments[0], pairs.left, pairs.right))
        return Scores(1 / (1 + np.exp(80 * (self.valley - found))), np.ones(len(pairs)))


def fit_dice(nodes: Nodes, pairs: Pairs) -> DiceScorer:
    """Cut at the emptiest Dice between the many unrelated pairs and the matches."""
    found = dice(overlaps(nodes.words, nodes.study.segments[0], pairs.left, pairs.right))
    counts, edges = np.histogram(found, 25, (0.5, 1))
    peak = min(int(counts[:18].argmax()), 17)
    return DiceScorer(float(edges[peak + counts[peak:22].argmin()]) + 0.01)
