"""What an exact scan of a few rows tells about all of them: the floor, and the pairs to find."""

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_linker.search.comparing import Neighbours
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.pairs import Pairs, pack, union
from bloomlink_linker.search.plan import Scan

LOWEST_CHOSEN_FLOOR = 0.5

_FLOOR_QUERIES = 512
_FLOOR_NEIGHBOURS = 128
_STANDING_OUT = 0.1


def spread(rows: Indexes, count: int) -> Indexes:
    """At most `count` of the rows, evenly spaced. Rows come in the order of a digest."""
    count = min(count, len(rows))
    return rows[np.arange(count) * len(rows) // max(count, 1)]


def most_kept(rows: int) -> int:
    """The pairs that one row may add to one scan's candidates."""
    return min(64, max(16, (1 << 26) // max(rows, 1)))


def floor_of(filters: Filters, party: Bytes, scan: Scan, threads: int | None) -> float:
    """The scan's own floor, or one that leaves each row a few pairs and one for each party."""
    if scan.floor is not None:
        return scan.floor
    usual = np.interp(np.log10(max(len(party), 1)), [5, 6], [10, 3])
    more_parties = max(np.count_nonzero(np.bincount(party)) - 2, 0)
    return floor_for(filters, usual + 0.75 * more_parties, LOWEST_CHOSEN_FLOOR, threads)


def affordable_floor(filters: Filters, party: Bytes, scan: Scan, threads: int | None) -> float:
    """The same, but raised if the average row would have more pairs than it may keep."""
    if scan.floor is None:
        return floor_of(filters, party, scan, threads)
    return floor_for(filters, most_kept(len(party)) / 2, scan.floor, threads)


def floor_for(filters: Filters, pairs_a_row: float, lowest: float, threads: int | None) -> float:
    """The lowest floor, from `lowest` up, that leaves about so many pairs for each row."""
    queries = spread(filters.present, _FLOOR_QUERIES)
    found = scan_queries(filters, queries, filters.present, lowest, _FLOOR_NEIGHBOURS, threads)
    # Rows in a crowd of near copies would push the floor up for everyone else.
    crowded = _cutoff(found, _FLOOR_NEIGHBOURS) >= 1 - _STANDING_OUT
    others = len(queries) - int(crowded.sum()) // _FLOOR_NEIGHBOURS
    dice = np.sort(found.dice[~crowded])[::-1]
    allowed = int(2 * pairs_a_row * others)  # a pair has two rows
    if not others:
        return max(lowest, 1 - _STANDING_OUT) if len(queries) else lowest
    return lowest if len(dice) <= allowed else float(dice[allowed])


def probe(
    filters: Filters, queries: Indexes, floor: float, keep: int, threads: int | None
) -> Pairs:
    """The queries' pairs that a search owes: all, or those that stand out from too many."""
    found = scan_queries(filters, queries, filters.present, floor, keep, threads)
    owed = found.dice > _cutoff(found, keep) + _STANDING_OUT
    return union([pack(found.query[owed], found.target[owed])])


def _cutoff(found: Neighbours, keep: int) -> Floats:
    """For each pair, its query's lowest Dice if the query ran out of room, and otherwise -1."""
    ends = np.flatnonzero(np.diff(found.query, append=-1))
    sizes = np.diff(ends, prepend=-1)
    return np.repeat(np.where(sizes == keep, found.dice[ends], -1.0), sizes)
