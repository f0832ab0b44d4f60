"""A scan's floor, from an exact scan of a few rows against some of the others."""

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.plan import Scan

LOWEST_CHOSEN_FLOOR = 0.5
MOST_KEPT = 64

_AFFORDABLE_PAIRS = 28
_FEWEST_QUERIES, _MOST_QUERIES = 256, 2048
_TARGETS, _LONGEST_STEP = 1 << 16, 32
_NEIGHBOURS = 128
_CROWD_DICE = 0.9


def spread(rows: Indexes, count: int) -> Indexes:
    """At most `count` of the rows, evenly spaced. Rows come in the order of a digest."""
    count = min(count, len(rows))
    return rows[np.arange(count) * len(rows) // max(count, 1)]


def most_kept(rows: int) -> int:
    """The pairs that one row may add to one scan's candidates."""
    return min(MOST_KEPT, max(16, (1 << 26) // max(rows, 1)))


def floor_of(
    filters: Filters, party: Bytes, scan: Scan, threads: int | None, share: float = 1
) -> float:
    """The scan's own floor, or one that leaves each row a few pairs and one for each party.

    The filters may be a fair sample, with this `share` of the rows.
    """
    if scan.floor is not None:
        return scan.floor
    usual = float(np.interp(np.log10(max(len(filters.present) / share, 1)), [5, 6], [10, 3]))
    parties = int(np.count_nonzero(np.bincount(party[filters.present])))
    pairs = usual + 0.75 * max(parties - 2, 0)
    return min(scan.highest_floor, _floor_for(filters, pairs, LOWEST_CHOSEN_FLOOR, threads, share))


def affordable(filters: Filters, floor: float, threads: int | None) -> float:
    """The floor given, unless most rows would then have more pairs than they may keep."""
    return _floor_for(filters, _AFFORDABLE_PAIRS, floor, threads)


def _floor_for(
    filters: Filters, pairs_a_row: float, lowest: float, threads: int | None, share: float = 1
) -> float:
    """The Dice that so many pairs a row exceed, or `lowest` if that is more."""
    step = min(1 + len(filters.present) // _TARGETS, _LONGEST_STEP)
    queries = spread(filters.present, int(min(_FEWEST_QUERIES * step, _MOST_QUERIES) / share))
    targets, keep = filters.present[::step].copy(), max(_NEIGHBOURS // step, 8)
    found = scan_queries(filters, queries, targets, lowest, keep, threads)
    # Rows in a crowd of near copies would push the floor up for everyone else.
    near, counts = np.unique(found.query[found.dice >= _CROWD_DICE], return_counts=True)
    crowd = near[counts == keep]
    dice = np.sort(found.dice[~np.isin(found.query, crowd)])[::-1]
    # A pair has two rows.
    allowed = int(2 * pairs_a_row * share * (len(queries) - len(crowd)) / step)
    return float(dice[allowed]) if len(dice) > allowed else lowest
