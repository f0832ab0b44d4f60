"""Which parties hold which people, for given sizes and overlap."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from bloomlink.synth.recipe import Households, Recipe
from bloomlink_common.arrays import Integers


@dataclass(frozen=True)
class Membership:
    members: list[Integers]
    """Each party's people, as numbers below `people`."""
    people: int
    borders: Integers
    """People who must begin a household."""


def draw_membership(recipe: Recipe, random: Generator) -> Membership:
    sizes = [max(1, round(rows * (1 - recipe.duplicate_share))) for rows in recipe.rows]
    groups = _groups(sizes, recipe.overlap_share)
    counts = np.array([count for _, count in groups])
    ends = np.cumsum(counts)
    person = np.arange(ends[-1])
    if recipe.households == Households.MIXED:
        random.shuffle(person)
    elif recipe.households == Households.SPLIT:
        turns = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
        person[np.argsort(turns, kind="stable")] = np.arange(ends[-1])
    runs = np.split(person, ends[:-1])
    members = [
        np.concatenate([run for run, (held, _) in zip(runs, groups, strict=True) if party in held])
        for party in range(len(sizes))
    ]
    return Membership(
        members, len(person), ends if recipe.households == Households.APART else ends[-1:]
    )


def _groups(sizes: list[int], overlap: float) -> list[tuple[tuple[int, ...], int]]:
    """Sets of parties, each with the number of people that those parties alone hold.

    Among three or more parties, part of the overlap is people that only two of them hold.
    """
    parties = range(len(sizes))
    by_twos = min(overlap / 3, 1 - overlap) / (len(sizes) - 2) if len(sizes) > 2 else 0
    groups: list[tuple[tuple[int, ...], int]] = [
        ((one, other), int(by_twos * min(sizes[one], sizes[other])))
        for one, other in combinations(parties, 2)
    ]
    assigned = 0
    for size in sorted(set(sizes)):
        common = int((overlap - by_twos) * size)
        groups.append(
            (tuple(party for party in parties if sizes[party] >= size), common - assigned)
        )
        assigned = common
    for party in parties:
        groups.append(((party,), sizes[party] - sum(n for held, n in groups if party in held)))
    return [group for group in groups if group[1]]
