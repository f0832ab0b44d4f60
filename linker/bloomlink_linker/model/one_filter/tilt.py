"""Which bits differ, and not only how many.

Some bits mostly belong to an address and others to a birth date. A person's own records differ in
the first, and namesakes and relatives in the second. Pairs on each side of the cut show each bit's
weight, as m and u show a field's.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Floats, Indexes, Words
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.records.pairs import Pairs

_MATCHES, _OTHERS = (0.05, 0.3), (-0.2, -0.05)
"""The likeness above the cut of the pairs that it learns from."""
_MOST_PAIRS, _FEWEST_PAIRS = 8192, 100
_GAIN = 5
"""The likeness that a log ratio of 1 would earn, if as many bits had it as a filter has ones."""
_MOST_MOVED = 0.06
"""The root mean square by which the pairs below the cut may move. More would blur their tail."""
_DIGITS = 4
_SPAN = 2.5
"""The weights are rounded to steps that cover so many deviations on each side."""


@dataclass(frozen=True)
class Tilt:
    """A differing bit adds `lowest` to the likeness, and a `step` for each unit of its weight."""

    ones: int
    """In the filter of a complete record."""
    planes: Words
    lowest: float = 0.0
    step: float = 0.0

    @classmethod
    def level(cls, ones: int) -> Self:
        return cls(ones, np.empty((0, 0), np.uint64))

    def likeness(self, overlaps: Indexes) -> NDArray[np.float32]:
        """A gap is no conflict, so the ones that one filter has in excess do not count."""
        left, right, both, weight = overlaps.astype(np.float32)
        differing = left + right - 2 * both
        added: NDArray[np.float32] = self.lowest * differing + self.step * weight
        added *= 1 - np.abs(left - right) / np.maximum(differing, 1)
        return added

    def learnt(self, filters: RecordFilters, pairs: Pairs, above: Floats) -> Self:
        """`above` is each pair's likeness less that of the cut."""
        chosen = [
            np.flatnonzero((low <= above) & (above < high))[:_MOST_PAIRS]
            for low, high in (_MATCHES, _OTHERS)
        ]
        if min(map(len, chosen)) < _FEWEST_PAIRS:
            return self
        m, u = (filters.differences(pairs[own]) + 1 for own in chosen)
        ratio = np.log(m / u)
        ratio -= np.average(ratio, weights=u)
        # Each bit's ratio shrinks by the share of it that is sampling noise.
        noise = 1 / m + 1 / u
        signal = np.average(ratio**2 - noise, weights=u)
        if signal <= 0:
            return self
        weight = ratio * signal / (signal + noise) * _GAIN / self.ones
        step = 2 * _SPAN * np.average(weight**2, weights=u) ** 0.5 / (2**_DIGITS - 1)
        units = (weight / step + 2 ** (_DIGITS - 1)).clip(0, 2**_DIGITS - 1).astype(np.uint8)
        digits = units >> np.arange(_DIGITS, dtype=np.uint8)[:, None] & 1
        planes = np.packbits(digits, axis=1, bitorder="little").view(np.uint64)
        lowest = -step * np.average(units, weights=u)
        tilt = replace(self, planes=planes, lowest=float(lowest), step=float(step))
        others = pairs[np.flatnonzero(above < 0)[:_MOST_PAIRS]]
        moved = tilt.likeness(filters.overlaps(others, planes))
        scale = min(1, _MOST_MOVED / (float(np.mean(moved**2)) + 1e-12) ** 0.5)
        return replace(tilt, lowest=tilt.lowest * scale, step=tilt.step * scale)
