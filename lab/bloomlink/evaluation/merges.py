"""How many pairs, and how many true ones, each merge of a dendrogram links."""

import numpy as np

from bloomlink_common.arrays import Indexes, Integers
from bloomlink_common.runtime.kernels import kernel


@kernel
def _chain(left: Integers, right: Integers, count: int) -> tuple[Integers, Integers]:
    """Order the rows so that every cluster is a run, its smaller part last.

    Returns each row's place, shape (count,), and each merge's first row and the sizes of its
    larger and smaller parts, shape (merges, 3).
    """
    head = np.arange(count)
    tail = np.arange(count)
    after = np.full(count, -1, np.int64)
    size = np.ones(count, np.int64)
    parts = np.zeros((len(left), 3), np.int64)
    for merge in range(len(left)):
        large, small = head[left[merge]], head[right[merge]]
        if large == small:
            continue
        if size[large] < size[small]:
            large, small = small, large
        parts[merge, 0], parts[merge, 1], parts[merge, 2] = large, size[large], size[small]
        after[tail[large]], tail[large] = small, tail[small]
        size[large] += size[small]
        while small >= 0:
            head[small], small = large, after[small]
    place = np.empty(count, np.int64)
    placed = 0
    for first in range(count):
        row = first if head[first] == first else -1
        while row >= 0:
            place[row], row = placed, after[row]
            placed += 1
    return place, parts


def pairs_by_merge(
    left: Indexes | Integers, right: Indexes | Integers, entity: Integers
) -> tuple[Integers, Integers]:
    count = len(entity)
    place, parts = _chain(left.astype(np.int64), right.astype(np.int64), count)
    start, large, small = place[parts[:, 0]], parts[:, 1], parts[:, 2]
    entity_at = np.empty_like(entity)
    entity_at[place] = entity
    places_by_entity = np.sort(entity * count + place)
    # Each row of a smaller part counts its entity's rows in the larger part.
    merge = np.repeat(np.arange(len(small)), small)
    step = np.arange(len(merge)) - (np.cumsum(small) - small)[merge]
    low = entity_at[(start + large)[merge] + step] * count + start[merge]
    met = np.searchsorted(places_by_entity, np.stack([low, low + large[merge]]))
    return large * small, np.bincount(merge, met[1] - met[0], len(small)).astype(np.int64)
