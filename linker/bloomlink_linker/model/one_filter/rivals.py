"""What it says about a pair that one of its records has a better match in the other's party.

That is as common for strangers as the overlap makes it, and for matches as duplicates make it. So
at full overlap a weak pair with no rival is a match, and a twin with a rival is not.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Integers
from bloomlink_linker.model.one_filter.likeness import GRADES
from bloomlink_linker.records.pairs import Pairs

_MOST_TAKEN = 0.95
_ROUNDS = 8
_PRIOR_PAIRS, _USUAL_REPEATS = 5, 0.1


@dataclass(frozen=True)
class Rivals:
    """A side is a record's party and the other party, as one number."""

    odds: Floats
    """Shape (sides, grades): a pair's odds by its likeness alone."""
    best: Bytes
    """Shape (nodes, parties): the grade of each node's best pair with each party."""
    higher: Floats
    """Shape (sides, grades): the share of the nodes with a match whose best is above a grade."""
    overlap: Floats
    """For each side, the share of its nodes that have a match."""
    repeats: Floats
    """For each side, the share of its matches in which the other party has the person again."""

    @classmethod
    def of(cls, odds: Floats, nodes: Integers, best: Bytes) -> "Rivals":
        """`nodes` is from `count_bests`."""
        matched = np.cumsum(nodes * chance(odds), axis=1)
        total = matched[:, -1:]
        overlap = total[:, 0] / (nodes.sum(axis=1) + 2)
        return cls(odds, best, (total - matched) / (total + 1e-9), overlap, overlap)

    def learnt(self, party: Bytes, pairs: Pairs, grades: Bytes) -> "Rivals":
        """With the rate of repeats that expectation and maximisation finds in these pairs."""
        model = self
        for _ in range(_ROUNDS):
            match = model.probability(party, pairs, grades)
            found, possible = np.zeros((2, len(self.odds)))
            for side, beaten, unbeaten in model._ends(party, pairs, grades):
                found += np.bincount(side, match * beaten / (beaten + unbeaten), len(found))
                possible += np.bincount(side, match * self.higher[side, grades], len(found))
            repeats = (found + _PRIOR_PAIRS * _USUAL_REPEATS) / (possible + _PRIOR_PAIRS)
            model = replace(model, repeats=repeats)
        return model

    def probability(self, party: Bytes, pairs: Pairs, grades: Bytes) -> Floats:
        (side, *left), (_, *right) = self._ends(party, pairs, grades)
        return chance(self.odds[side, grades] * np.add(*left) * np.add(*right))

    def _ends(
        self, party: Bytes, pairs: Pairs, grades: Bytes
    ) -> Iterator[tuple[Integers, Floats, Floats]]:
        """For each end: its side, and its likelihood ratio's terms with a rival and without."""
        of_matches, of_others = (
            np.minimum(rate[:, None] * self.higher, _MOST_TAKEN) + 1e-4
            for rate in (self.repeats, self.overlap)
        )
        beaten, unbeaten = of_matches / of_others, (1 - of_matches) / (1 - of_others)
        real = chance(self.odds)
        for own, other in ((pairs.left, party[pairs.right]), (pairs.right, party[pairs.left])):
            side, best = sides(party[own], other, self.best.shape[1]), self.best[own, other]
            rival = (best > grades) * real.take(side * GRADES + best)
            cell = side * GRADES + grades
            yield side, rival * beaten.take(cell), (1 - rival) * unbeaten.take(cell)


def count_bests(party: Bytes, best: Bytes) -> Integers:
    """Shape (sides, grades): the nodes whose best pair has each grade."""
    parties, place = best.shape[1], party.astype(np.int64) * GRADES
    bests = [np.bincount(place + grades, minlength=parties * GRADES) for grades in best.T]
    return np.reshape(bests, (parties, parties, GRADES)).swapaxes(0, 1).reshape(-1, GRADES)


def sides(own: Bytes, other: Bytes, parties: int) -> Integers:
    return own.astype(np.int64) * parties + other


def chance(odds: Floats) -> Floats:
    return odds / (1 + odds)
