"""How alike two filters are: the tokens that they share, less those in which they conflict.

Dice counts a missing field as a conflict, and a common name as much as a rare one. Here a gap
costs little, and a record that resembles many others has to share more.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Bytes, Floats
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.model.one_filter.tilt import Tilt
from bloomlink_linker.records.pairs import Pairs

GRADES = 201
LIKENESS = np.linspace(-0.75, 1.25, GRADES)
"""The likeness of each grade. Two equal, complete records have about 1."""
USUAL_SLOPE = 16
"""Strangers grow about e times rarer with each 1 / USUAL_SLOPE of likeness."""

_STEP = LIKENESS[1] - LIKENESS[0]
_CONFLICT, _GAP = 1.25, 0.2
"""What a token costs if the other record has a different one or none. A shared one earns 1."""
_SAMPLE = 4096


@dataclass(frozen=True)
class Likeness:
    """Its arrays are in grades."""

    tokens: NDArray[np.float32]
    """For each number of ones, the tokens behind them."""
    hidden: float
    """For each conflicting token that the ones show, how many there are."""
    tilt: Tilt
    usual_degree: float
    crowding: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    """For each node, the likeness that it owes to resembling more records than most do."""

    @classmethod
    def of(cls, filters: RecordFilters, degree: Floats) -> "Likeness":
        """From the first nodes' numbers of candidates. It grades no pair before `of_nodes`."""
        segment, count = filters.study.segments[0], len(degree)
        some = np.arange(min(count, _SAMPLE), dtype=np.int32)
        ones = np.sort(filters.overlaps(Pairs(some, some))[0])
        complete = ones[3 * len(ones) // 4] if count else segment.bits
        full = np.arange(segment.bits + 1) / (segment.bits + 1)
        if filters.study.scheme is Scheme.RLB:
            # Fields have bits of their own, so only a rival value's ones can hide a token's.
            tokens, hidden = full, 1 / (1 - full[complete])
        else:
            tokens, hidden = -np.log1p(-full), 1

        tokens, mean = tokens / tokens[complete] / _STEP, degree.sum() / max(count, 1)
        return cls(tokens.astype(np.float32), float(hidden), Tilt.level(int(complete)), mean)

    def of_nodes(self, degree: Floats) -> "Likeness":
        mean = self.usual_degree
        crowding = np.log((degree + mean / 10 + 1) / (mean + mean / 10 + 1)) / USUAL_SLOPE
        return replace(self, crowding=(crowding / _STEP).astype(np.float32))

    def grades(self, filters: RecordFilters, pairs: Pairs) -> Bytes:
        """Each pair's place in LIKENESS."""
        left, right, both, _ = overlaps = filters.overlaps(pairs, self.tilt.planes)
        fewer, more = self.tokens[np.minimum(left, right)], self.tokens[np.maximum(left, right)]
        conflicting = self.hidden * (self.tokens[left + right - both] - more)
        grade = fewer - conflicting - _CONFLICT * conflicting - _GAP * (more - fewer)
        grade -= self.crowding[pairs.left] + self.crowding[pairs.right] + LIKENESS[0] / _STEP
        grade += self.tilt.likeness(overlaps) / np.float32(_STEP)
        grades: Bytes = grade.round().clip(0, GRADES - 1).astype(np.uint8)
        return grades
