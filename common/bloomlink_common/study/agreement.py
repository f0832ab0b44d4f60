"""Levels of agreement between two values of a field, which a study's `surprise` refers to."""

import numpy as np

from bloomlink_common.arrays import Floats, Levels

UNKNOWN = -1
EQUAL, CLOSE, NEAR, FAR, DIFFERENT = range(5)
LEVELS = 5

_LEAST_CORRELATION = (1.0, 0.70, 0.54, 0.38)


def agreement_level(correlation: Floats) -> Levels:
    """The level of two filters of one field."""
    return np.digitize(correlation, _LEAST_CORRELATION).astype(np.int8)


def levels_by_distance(bits: int) -> Levels:
    """The level of two half-full filters of this length, for each Hamming distance."""
    return agreement_level(1 - 2 * np.arange(bits + 1) / bits)
