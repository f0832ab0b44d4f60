"""What goes into a scorer, and what comes out."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_linker.records.nodes import Nodes


@dataclass(frozen=True)
class Pairs:
    """Pairs of nodes. A node paired with itself stands for the pairs among its copies."""

    left: Indexes
    right: Indexes

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Flags | Integers | slice) -> "Pairs":
        return Pairs(self.left[chosen], self.right[chosen])

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(np.append(self.left, other.left), np.append(self.right, other.right))


@dataclass(frozen=True)
class Scores:
    probability: Floats
    """That the two records are one person."""
    weight: Floats
    """How much the probability counts in an average: 0 if the segments show nothing."""


class Scorer(Protocol):
    @property
    def unseen(self) -> float:
        """For each true pair among the candidates, how many the segments cannot show."""

    def score(self, nodes: Nodes, pairs: Pairs) -> Scores: ...
