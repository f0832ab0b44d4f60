"""The one comparison kernel. The exact scan, the tree and the forest only choose its groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Floats, Indexes, Integers, Words
from bloomlink_common.runtime.kernels import kernel, popcount
from bloomlink_linker.search.filters import Filters, aligned_words, dice_of_rows
from bloomlink_linker.search.simd import LANES, TILE, fill_panel, near_lanes, prefetch

Panels = NDArray[np.uint32]
Bounds = NDArray[np.float32]

BLOCK = 1024
"""The most queries in a group, and the targets transposed at a time."""

# `bounds` holds the ones of two blocks, and then each query's slope and base.
_SLOPE, _BASE = 2 * BLOCK, 3 * BLOCK
# Each query's pair with itself, in a tile whose first query is its panel's first filter.
_DIAGONAL = np.uint64(sum(1 << (LANES + 1) * query for query in range(64 // LANES)))
_ROUNDING = 4e-7
_FEW_STEPS = 8  # too few for stopping early to pay


@dataclass(frozen=True)
class Neighbours:
    """Each query's nearest rows: consecutive, and best first."""

    query: Indexes
    target: Indexes
    dice: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        parts = [cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)), *parts]
        return cls(
            np.concatenate([part.query for part in parts]),
            np.concatenate([part.target for part in parts]),
            np.concatenate([part.dice for part in parts]),
        )


def compare(
    filters: Filters,
    queries: Indexes | None,
    targets: Indexes,
    groups: Integers,
    floor: float,
    keep: int,
) -> Neighbours:
    """Find each query's best `keep` targets of its group, among those whose Dice reaches `floor`.

    A row of `groups` is (first query, end of queries, first target, end of targets), with at most
    BLOCK queries. With `queries` None, a group's queries are its first targets, and each meets
    only the targets after it. Of equally good targets the earlier wins. No row meets itself.
    """
    panels = aligned_words(2 * BLOCK * filters.words.shape[1] + LANES**2).view(np.uint32)
    bounds = aligned_words(2 * BLOCK).view(np.float32)
    best_rows, best_dice = np.empty((BLOCK, keep), np.int32), np.empty((BLOCK, keep))
    room = BLOCK * keep + min(len(groups) * 64, 1 << 16)
    parts = []
    while len(groups):
        query, target, dice = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        done, count = _compare(
            filters.words,
            targets if queries is None else queries,
            targets,
            groups,
            queries is None,
            float(floor),
            (panels, bounds, best_rows, best_dice, np.empty(BLOCK, np.int64)),
            (query, target, dice),
        )
        parts.append(Neighbours(query[:count], target[:count], dice[:count]))
        groups = groups[done:]
    return Neighbours.joined(parts)


@kernel
def _compare(
    words: Words,
    queries: Indexes,
    targets: Indexes,
    groups: Integers,
    later: bool,
    floor: float,
    scratch: tuple[Panels, Bounds, Indexes, Floats, Integers],
    out: tuple[Indexes, Indexes, Floats],
) -> tuple[int, int]:
    """Do groups while `out` has room, and return how many, and how many pairs they gave.

    Dice >= f means that the Hamming distance is at most (1 - f) times the ones of both rows. The
    vector test checks that with a little slack, and the few pairs that pass get their exact Dice.
    """
    panels, bounds, best_rows, best_dice, held = scratch
    out_query, out_target, out_dice = out
    width, keep = words.shape[1], best_rows.shape[1]
    steps, most_ones = 2 * width, 128 * width
    # Most tiles are too far after only some of their steps. `effort`, in 256ths of a step, finds
    # the number that settles all but a few in a hundred. It changes the time, never the result.
    effort = steps << 8
    count = ahead = 0
    for group in range(len(groups)):
        first, size = groups[group, 0], groups[group, 1] - groups[group, 0]
        if count + size * keep > len(out_query):
            return group, count
        start, stop = groups[group, 2], groups[group, 3]
        loaded = min(BLOCK, stop - start) if later else size
        for slot in range(0, loaded, LANES):
            fill_panel(
                words, queries, panels, bounds, (first + slot, first + loaded - 1, slot, steps)
            )
        for query in range(size):
            slope = 1 - floor
            held[query], bounds[_SLOPE + query] = 0, slope
            bounds[_BASE + query] = slope * (bounds[query] + _ROUNDING * most_ones)
        for query in range(size, size + (-size & TILE - 1)):
            bounds[_BASE + query] = np.nan

        for block in range(start, stop, BLOCK):
            length = min(BLOCK, stop - block)
            own = later and block == start
            slot = 0 if own else BLOCK
            end = block + length
            for panel in range(0, 0 if own else length, LANES):
                fill_panel(
                    words, targets, panels, bounds, (block + panel, end - 1, slot + panel, steps)
                )
            horizon = min(end + 2 * (length + size), len(targets))
            ahead = ahead if end < ahead <= horizon else end
            for tile in range(0, size, TILE):
                home = tile & -LANES
                for panel in range(home if own else 0, length, LANES):
                    # The next leaf's rows are scattered: fetch them while this one computes.
                    for _ in range(min(2, horizon - ahead)):
                        for column in range(0, width, 8):
                            prefetch(words, targets[ahead] * width + column)
                        ahead += 1
                    place = (
                        home * steps + tile - home,
                        (slot + panel) * steps,
                        slot + panel,
                        _SLOPE + tile,
                        _BASE + tile,
                    )
                    diagonal = own and panel == home
                    trial = steps if diagonal or steps <= _FEW_STEPS else effort >> 8
                    while True:
                        low, high = near_lanes(panels, bounds, place, trial)
                        if trial == steps or not low | high:
                            break
                        trial, effort = steps, effort + 32
                    effort = max(effort - 1, 256)
                    if diagonal:
                        low &= ~(_DIAGONAL << np.uint64(tile - home))
                        high &= ~(_DIAGONAL << np.uint64(tile - home + 64 // LANES))

                    while low | high:
                        if low:
                            lane = popcount(~low & (low - np.uint64(1)))
                            low &= low - np.uint64(1)
                        else:
                            lane = 64 + popcount(~high & (high - np.uint64(1)))
                            high &= high - np.uint64(1)
                        query, target = tile + lane // LANES, panel + lane % LANES
                        mine, theirs = queries[first + query], targets[block + target]
                        if mine == theirs or (own and target < query):
                            continue
                        dice = dice_of_rows(words, mine, theirs)
                        rank = held[query]
                        if dice < floor or (rank == keep and dice <= best_dice[query, keep - 1]):
                            continue
                        rank = min(rank, keep - 1)
                        held[query] = rank + 1
                        while rank and best_dice[query, rank - 1] < dice:
                            best_dice[query, rank] = best_dice[query, rank - 1]
                            best_rows[query, rank] = best_rows[query, rank - 1]
                            rank -= 1
                        best_dice[query, rank], best_rows[query, rank] = dice, theirs
                        if held[query] == keep:
                            # Only a better row matters now, so a crowd costs no more than noise.
                            slope = 1 - best_dice[query, keep - 1]
                            base = slope * (bounds[query] + _ROUNDING * most_ones)
                            bounds[_SLOPE + query] = slope
                            bounds[_BASE + query] = base - 0.9 / most_ones

        for query in range(size):
            for rank in range(held[query]):
                out_query[count] = queries[first + query]
                out_target[count], out_dice[count] = best_rows[query, rank], best_dice[query, rank]
                count += 1
    return len(groups), count
