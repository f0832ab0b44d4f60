"""The bound on what one row adds to a forest's pairs, however many trees find more."""

import numpy as np

from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.pairs import PackedPairs, unpack


def strongest(filters: Filters, pairs: PackedPairs, keep: int) -> PackedPairs:
    """Of a sorted set, each row's best `keep` pairs with later rows, as the exact scan has them."""
    first = pairs >> 32
    full = first[keep:][first[keep:] == first[:-keep]]
    crowded = np.zeros(len(filters.words), np.bool_)
    crowded[full] = True
    places = np.flatnonzero(crowded[first])
    places = places[np.lexsort((-filters.dice(*unpack(pairs[places])), first[places]))]
    return np.delete(pairs, places[keep:][first[places[keep:]] == first[places[:-keep]]])
