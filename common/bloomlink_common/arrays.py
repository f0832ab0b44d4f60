"""The array types that pass between the steps."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Indexes = NDArray[np.int32]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Levels = NDArray[np.int8]


def highest_in_runs(merit: Integers, starts: Integers) -> Integers:
    """The place of the highest merit, below 2**31, in each run. A tie goes to the last."""
    tagged = merit.astype(np.int64) << 32 | np.arange(len(merit))
    places: Integers = np.maximum.reduceat(tagged, starts) & 2**32 - 1
    return places
