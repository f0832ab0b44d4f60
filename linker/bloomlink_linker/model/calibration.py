"""Correcting the mixture where a pattern is common enough to speak for itself.

The mixture takes fields to err independently, which they never quite do. Where a pattern that is
mostly matches has more pairs than the mixture can account for, the surplus are matches too.
"""

from dataclasses import replace

import numpy as np

from bloomlink_common.arrays import Floats, Levels
from bloomlink_linker.model.fellegi_sunter import Cells, Mixture
from bloomlink_linker.model.relations import SAME

_FEWEST_PAIRS = 30
_LARGEST_FACTOR = 4


def calibrated(model: Mixture, levels: Levels, count: Floats) -> Mixture:
    """The model with a factor on the odds of each such pattern, given each cell's pairs."""
    cells = Cells.of(levels, np.zeros(len(levels), np.int64))
    seen = np.bincount(cells.member, count)
    patterns, seen = cells.patterns[seen >= _FEWEST_PAIRS], seen[seen >= _FEWEST_PAIRS]
    pairs = model.expected.sum(axis=(0, 1))
    expected = (model.likelihood(patterns).reshape(-1, *pairs.shape) * pairs).sum(axis=2)
    matches, others = expected[:, SAME], np.delete(expected, SAME, axis=1).sum(axis=1)
    surplus = (matches > others) & (seen > matches + others)
    factors = np.minimum((seen - others)[surplus] / matches[surplus], _LARGEST_FACTOR)
    return replace(model, common=patterns[surplus], factors=factors)
