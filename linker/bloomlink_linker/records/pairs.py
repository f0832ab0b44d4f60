"""Pairs of nodes, as the comparators, the models and the clusterer take them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Indexes, Integers


@dataclass(frozen=True)
class Pairs:
    """Two lists of one length, or a column and a row that span a grid.

    A node paired with itself stands for the pairs among its copies.
    """

    left: Indexes
    right: Indexes

    @classmethod
    def grid(cls, left: Indexes, right: Indexes) -> "Pairs":
        return cls(left[:, None], right[None, :])

    @classmethod
    def joined(cls, parts: Iterable["Pairs"]) -> "Pairs":
        sides = [np.empty((2, 0), np.int32), *(np.stack([part.left, part.right]) for part in parts)]
        return cls(*np.concatenate(sides, axis=1))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.left.shape, self.right.shape)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Flags | Integers | slice) -> "Pairs":
        """A list of the chosen pairs. A grid takes flat positions."""
        if self.left.ndim == 1:
            return Pairs(self.left[chosen], self.right[chosen])
        rows, columns = np.divmod(np.asarray(chosen), self.right.size)
        return Pairs(self.left[rows, 0], self.right[0, columns])

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(np.append(self.left, other.left), np.append(self.right, other.right))

    def sides(self, by_node: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        if by_node.flags.c_contiguous:  # `take` is twice as fast, but would copy any other
            return by_node.take(self.left, axis=0), by_node.take(self.right, axis=0)
        return by_node[self.left], by_node[self.right]

    def both(self, flags: Flags) -> Flags:
        return flags[self.left] & flags[self.right]
