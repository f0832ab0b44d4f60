"""The forest's measure of its own recall: which wanted pairs of a sample it still lacks."""

import math
from dataclasses import dataclass

from bloomlink_linker.search.pairs import PackedPairs, among

_MARGIN = 1.5
"""Standard errors by which the sample's recall must pass the target."""
_EXPECTED_MISSES = 20
_FEWEST_QUERIES, _MOST_QUERIES = 1024, 16_384


def sample_size(target: float) -> int:
    """Enough queries that a search just at the target would miss some tens of their pairs."""
    size = _EXPECTED_MISSES / max(1 - target, _EXPECTED_MISSES / _MOST_QUERIES)
    return max(_FEWEST_QUERIES, round(size))


@dataclass
class Recall:
    target: float
    wanted: int
    missing: PackedPairs

    @property
    def measured(self) -> float | None:
        return 1 - len(self.missing) / self.wanted if self.wanted else None

    @property
    def proven(self) -> bool:
        """Whether the true recall is at the target, allowing for the luck of the sample."""
        missing = len(self.missing)
        return missing + _MARGIN * math.sqrt(missing + 1) <= (1 - self.target) * self.wanted

    def see(self, found: PackedPairs) -> None:
        """Take note of a sorted set of pairs."""
        self.missing = self.missing[~among(self.missing, found)]
