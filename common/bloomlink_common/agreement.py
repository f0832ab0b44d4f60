"""Levels of agreement between two values of a field, which a study's `surprise` refers to."""

import numpy as np

from bloomlink_common.arrays import Floats, Levels

UNKNOWN = -1
EQUAL, CLOSE, NEAR, FAR, DIFFERENT = range(5)
LEVELS = 5

_LEAST_CORRELATION = (1.0, 0.70, 0.54, 0.38)


def agreement_level(correlation: Floats) -> Levels:
    """The level of two filters of one field. A nickname counts as close, whatever its filter."""
    return np.digitize(correlation, _LEAST_CORRELATION).astype(np.int8)
