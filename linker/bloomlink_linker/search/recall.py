"""How many trees a forest needs, by capture and recapture of the pairs that its first round found.

A pair's sketches pass the bar with a chance that follows from its Dice. If they do, each tree of
the round finds it with a chance of about its Dice to some power. How often the faint pairs were
found again shows that power, and so how many like them no tree has found yet.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bloomlink_common.arrays import Bytes, Floats
from bloomlink_linker.search.forest import ROUND, Forest

MOST_TREES = 512

_POWERS = np.geomspace(1, 100, 400)
_DICE = (np.arange(200) + 0.5) / 200
_FAINT_SHARE, _FEWEST_FAINT = 0.1, 300
_SKETCH_NOISE = 0.014
"""The scale of the logistic curve that a sketch's Dice follows around the filter's."""
_PATIENCE = 32  # trees, before a forest can be judged to have stalled
STALLED = 0.15  # the share of its missing pairs that doubling a forest should find


@dataclass(frozen=True)
class Recapture:
    """Each array has a value for each step of Dice."""

    passes: Floats
    meets: Floats
    """The chance of sharing a tree's leaf."""
    pairs: Floats
    """The wanted pairs that there are for the forest to find."""

    @classmethod
    def of(cls, forest: Forest, dice: Floats, times: Bytes, weight: Floats) -> Self:
        """Each pair was found so many `times`, and stands for `weight` wanted pairs, or for none.

        Where few are wanted, others help to show the power, and one more is supposed at the bar.
        """
        order = np.lexsort((dice, weight == 0))
        faint = order[: max(int(_FAINT_SHARE * np.count_nonzero(weight)), _FEWEST_FAINT)]
        meets = _DICE ** _POWERS[:, None]
        seen = -np.expm1(ROUND * np.log1p(-meets))
        expected = ROUND * meets / seen @ _histogram(dice[faint])
        power = np.count_nonzero(expected[:-1] > times[faint].sum())
        passes = 1 / (1 + np.exp((forest.bar - _DICE) / _SKETCH_NOISE))
        pairs = _histogram(dice, weight) / (passes * seen[power])
        return cls(passes, meets[power], pairs + _histogram(np.array([forest.bar])))

    def missing(self, trees: int) -> float:
        """The wanted pairs that so many trees are expected to miss."""
        rounds, rest = divmod(trees, ROUND)
        whole, part = (1 - self.passes * (1 - (1 - self.meets) ** n) for n in (ROUND, rest))
        return float(self.pairs @ (whole**rounds * part))

    def trees_for(self, allowed: float) -> int:
        """The fewest that miss no more pairs than allowed, or after which more hardly help."""
        trees = ROUND
        while trees < MOST_TREES and (missing := self.missing(trees)) > allowed:
            if trees >= _PATIENCE and self.missing(2 * trees) > (1 - STALLED) * missing:
                break
            trees += 1
        return trees


def _histogram(dice: Floats, weight: Floats | None = None) -> Floats:
    steps = np.minimum(dice * len(_DICE), len(_DICE) - 1).astype(np.int64)
    return np.bincount(steps, weight, len(_DICE)).astype(np.float64)
