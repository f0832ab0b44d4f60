"""The pairs of records that share a block. A pair is packed as left << 32 | right."""

import numpy as np

from bloomlink.integration.attributes import Pool
from bloomlink.integration.distances import Pairs
from bloomlink.integration.learned.keys import Key
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Indexes, Integers
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_linker.search.pairs import union, unpack, within_blocks

_WINDOW = 24
"""In a larger block a record meets this many on each side, so no common value costs n²."""


def sharing_a_key(pool: Pool, keys: list[Key], threads: int | None) -> Integers:
    """The distinct pairs that agree on a key, or on both names in either order."""
    columns = [[feature.codes for feature in key] for key in keys]
    if pool.names:
        given, family = (attribute.codes for attribute in pool.names)
        columns.append([np.minimum(given, family), np.maximum(given, family)])
    return union(in_threads(equal_in, columns, threads))


def equal_in(columns: list[Indexes]) -> Integers:
    """The pairs that have these one or two columns, and the same values in them.

    Records are in the order of their values, so neighbours in a block are alike in other ways.
    """
    records = np.flatnonzero(np.all([column != MISSING for column in columns], axis=0))
    block = columns[0][records].astype(np.int64) << 32 | columns[-1][records]
    order = np.argsort(block, kind="stable")
    return within_blocks(records[order], block[order], _WINDOW)


def unpacked(packed: Integers) -> Pairs:
    return Pairs(*unpack(packed))
