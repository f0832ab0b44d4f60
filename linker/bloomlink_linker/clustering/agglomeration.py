"""Single, average and complete linkage over the pairs that have a score."""

import heapq

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_common.runtime.kernels import kernel
from bloomlink_linker.clustering.dendrogram import Dendrogram
from bloomlink_linker.options import Method

_SINGLE, _COMPLETE, _AVERAGE = range(3)
_PRIME = 2**31 + 11
_RULES = {Method.SINGLE: _SINGLE, Method.COMPLETE: _COMPLETE, Method.AVERAGE: _AVERAGE}


def agglomerate(
    count: int,
    left: Indexes,
    right: Indexes,
    score: Floats,
    method: Method,
    *,
    weight: Floats | None = None,
    exclusive: Integers | None = None,
    floor: float = -np.inf,
    absent: float = 0.0,
) -> Dendrogram:
    """Merge the two closest clusters, again and again, while their score reaches `floor`.

    Each pair is given at most once; a pair that is not given is unknown, and counts for nothing.
    `weight` is each pair's weight in an average. `exclusive` is a bit mask for each row: rows
    that share a bit never share a cluster. Ties go to the pair that was given first.
    An average is over a weight of at least `absent` for each pair, the shortfall scoring 0.
    """
    ends = np.stack([left, right], axis=1).astype(np.int32)
    height = np.array(score, np.float64)
    weight = np.ones(len(left)) if weight is None else np.array(weight, np.float64)
    masks = np.zeros(count, np.int64) if exclusive is None else exclusive.astype(np.int64)
    degree = np.bincount(ends.ravel(), minlength=count)

    # Most pairs touch no other pair, and need no queue.
    lone = (degree[left] == 1) & (degree[right] == 1)
    merged = lone & (height >= floor) & (masks[left] & masks[right] == 0)
    queued = np.flatnonzero(~lone)
    queued = queued[np.argsort(-height[queued], kind="stable")]
    rule, absent = _RULES[method], float(absent if method is Method.AVERAGE else 0)
    _merge(ends.ravel(), height, weight, queued, masks, degree, rule, floor, absent, merged)

    merges = np.flatnonzero(merged)
    merges = merges[np.argsort(-height[merges], kind="stable")]
    return Dendrogram(
        count, left[merges].astype(np.int32), right[merges].astype(np.int32), height[merges]
    )


@kernel
def _merge(
    ends: Indexes,
    height: Floats,
    weight: Floats,
    queued: Integers,
    masks: Integers,
    degree: Integers,
    rule: int,
    floor: float,
    absent: float,
    merged: Flags,
) -> None:
    """Greedy agglomeration. Edge e joins the clusters ends[2e] and ends[2e + 1].

    Marks in `merged` each edge that joined two clusters, and leaves their score in `height`.
    Only the cluster with fewer edges is walked, so a giant component costs n log n.
    """
    count = len(masks)
    first_end = np.full(count, -1, np.int64)
    next_end = np.empty(len(ends), np.int64)
    alive = np.ones(len(height), np.bool_)
    size = np.ones(count)
    # A hash table of the live edges by their two clusters, chained through `next_edge`.
    buckets, next_edge = np.full(len(queued) | 1, -1, np.int64), np.empty(len(height), np.int64)
    for edge in queued:
        for end in range(2 * edge, 2 * edge + 2):
            next_end[end] = first_end[ends[end]]
            first_end[ends[end]] = end
        _enter(buckets, next_edge, ends, edge)

    # An edge whose score changes moves to a heap; the rest stay in their sorted queue.
    changed = [(np.inf, -1)]
    moved = np.zeros(len(height), np.bool_)
    position = 0
    while True:
        while position < len(queued) and moved[queued[position]]:
            position += 1
        if position < len(queued) and (-height[queued[position]], queued[position]) < changed[0]:
            edge = queued[position]
            position += 1
        else:
            negated, edge = heapq.heappop(changed)
            if edge < 0:
                return
            if -negated != height[edge]:
                continue
        if not alive[edge]:
            continue
        if height[edge] < floor:
            return
        kept, gone = ends[2 * edge], ends[2 * edge + 1]
        if masks[kept] & masks[gone]:
            continue
        least = absent * size[kept] * size[gone]
        if weight[edge] < least:
            height[edge] *= weight[edge] / least
            weight[edge], moved[edge] = least, True
            heapq.heappush(changed, (-height[edge], edge))
            continue
        if degree[kept] < degree[gone]:
            kept, gone = gone, kept
        merged[edge], alive[edge] = True, False
        _remove(buckets, next_edge, ends, edge)
        masks[kept] |= masks[gone]
        degree[kept] += degree[gone]
        size[kept] += size[gone]
        following = first_end[gone]
        while following >= 0:
            end, following = following, next_end[following]
            old = end >> 1
            if not alive[old]:
                continue
            _remove(buckets, next_edge, ends, old)
            ends[end] = kept
            twin = _enter(buckets, next_edge, ends, old)
            if twin == old:
                next_end[end], first_end[kept] = first_end[kept], end
                continue
            low, high = min(height[old], height[twin]), max(height[old], height[twin])
            total = weight[old] + weight[twin]
            joint = high if rule == _SINGLE else low
            if rule == _AVERAGE:
                mean = (height[old] * weight[old] + height[twin] * weight[twin]) / total
                joint = min(max(mean, low), high)
            alive[old], weight[twin] = False, total
            if joint != height[twin]:
                height[twin], moved[twin] = joint, True
                heapq.heappush(changed, (-joint, twin))


@kernel
def _enter(buckets: Integers, next_edge: Integers, ends: Indexes, edge: int) -> int:
    """The table's edge between the same two clusters. If there is none, this one becomes it."""
    key = _key(ends, edge)
    found = first = int(buckets[key % len(buckets)])
    while found >= 0:
        if _key(ends, found) == key:
            return found
        found = next_edge[found]
    next_edge[edge], buckets[key % len(buckets)] = first, edge
    return edge


@kernel
def _remove(buckets: Integers, next_edge: Integers, ends: Indexes, edge: int) -> None:
    links, at = buckets, _key(ends, edge) % len(buckets)
    while links[at] != edge and links[at] >= 0:
        links, at = next_edge, links[at]
    if links[at] == edge:
        links[at] = next_edge[edge]


@kernel
def _key(ends: Indexes, edge: int) -> int:
    a, b = int(ends[2 * edge]), int(ends[2 * edge + 1])
    return min(a, b) * _PRIME + max(a, b)
