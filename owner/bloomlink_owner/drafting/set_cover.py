"""Greedy budgeted set cover, which chooses anchors and blocking keys."""

import numpy as np

from bloomlink_common.arrays import Floats, Words

_LEAST_GAIN = 0.0002
"""A set that covers a smaller share of what is left is not worth its cost."""


def greedy_cover(covers: Words, costs: Floats, budget: Floats) -> list[int]:
    """The chosen sets: first the one that covers most, then the one that adds most, and so on.

    `covers` is (sets, words) of packed bits, `costs` (sets, resources) and `budget` (resources).
    Each step takes the most gain for its cost, and drops any set that this makes needless.
    """
    chosen: list[int] = []
    untried = np.ones(len(covers), np.bool_)
    while True:
        left = budget - costs[chosen].sum(axis=0)
        open_ = np.flatnonzero(untried & (costs <= left).all(axis=1))
        gain = _gain(covers, open_.tolist(), chosen)
        untried[open_[gain < _LEAST_GAIN]] = False
        if not (gain >= _LEAST_GAIN).any():
            break
        worth = gain * (gain >= _LEAST_GAIN) / (costs[open_] / left).sum(axis=1)
        chosen.append(int(open_[worth.argmax()]))
        untried[chosen[-1]] = False
        for index in chosen[:-1]:
            others = [other for other in chosen if other != index]
            if _gain(covers, [index], others)[0] < _LEAST_GAIN:
                chosen = others
    ordered: list[int] = []
    while rest := [index for index in chosen if index not in ordered]:
        ordered.append(rest[_gain(covers, rest, ordered).argmax()])
    return ordered


def _gain(covers: Words, offered: list[int], chosen: list[int]) -> Floats:
    added = covers[offered] & ~np.bitwise_or.reduce(covers[chosen])
    gain: Floats = np.bitwise_count(added).sum(axis=1, dtype=np.uint32) / (64 * covers.shape[1])
    return gain
