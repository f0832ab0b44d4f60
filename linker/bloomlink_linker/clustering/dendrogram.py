"""The merges that clustering made, which can be cut at any height."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bloomlink_common.arrays import Floats, Indexes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.kernels import kernel
from bloomlink_common.runtime.outputs import written

FORMAT = 1


@dataclass(frozen=True)
class Dendrogram:
    """Merge i joins the clusters of rows left[i] and right[i]. Heights never rise."""

    count: int
    left: Indexes
    right: Indexes
    height: Floats

    def cut(self, threshold: float) -> Indexes:
        """Each row's cluster after the merges at or above `threshold`, numbered from 0."""
        merges = int(np.count_nonzero(self.height >= threshold))
        return components(self.count, self.left[:merges], self.right[:merges])

    def pairs_added(self) -> Integers:
        """How many pairs of rows each merge puts together."""
        added = np.empty(len(self.left), np.int64)
        _unite(np.arange(self.count, dtype=np.int32), *_plain(self.left, self.right), added)
        return added

    def save(self, path: Path) -> None:
        with written(path) as file:
            np.savez(
                file,
                format=FORMAT,
                count=self.count,
                left=self.left,
                right=self.right,
                height=self.height,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as stored:
                if int(stored["format"]) != FORMAT:
                    raise BloomlinkError(f"{path} comes from a newer release. Upgrade Bloomlink.")
                found = cls(int(stored["count"]), stored["left"], stored["right"], stored["height"])
            rows = np.stack([found.left, found.right])
            if rows.shape[1:] == found.height.shape and ((rows >= 0) & (rows < found.count)).all():
                return found
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            pass
        raise BloomlinkError(f"{path} is not a whole dendrogram. Run the linkage again.")


def components(count: int, left: Indexes, right: Indexes) -> Indexes:
    """Each row's connected component, numbered in the order of their first rows."""
    rows = np.arange(count, dtype=np.int32)
    roots = rows.copy()
    _unite(roots, *_plain(left, right), np.empty(len(left), np.int64))
    numbers: Indexes = np.cumsum(roots == rows, dtype=np.int32) - 1
    return numbers[roots]


def _plain(left: Indexes, right: Indexes) -> tuple[Indexes, Indexes]:
    """Copies of the one array type that the kernel is compiled for."""
    return left.astype(np.int32), right.astype(np.int32)


@kernel
def _unite(parent: Indexes, left: Indexes, right: Indexes, added: Integers) -> None:
    """Union-find. Leaves each row's lowest fellow in `parent`, and new pairs in `added`."""
    size = np.ones(len(parent), np.int64)
    for edge in range(len(left)):
        a, b = left[edge], right[edge]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        added[edge] = 0
        if a != b:
            added[edge] = size[a] * size[b]
            parent[max(a, b)] = min(a, b)
            size[min(a, b)] = size[a] + size[b]
    for row in range(len(parent)):
        parent[row] = parent[parent[row]]
