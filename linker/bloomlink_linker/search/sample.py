"""What an exact scan of a few rows tells about all of them: the floor, and the pairs to find."""

import numpy as np

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_linker.search.dice_kernel import Neighbours
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.pairs import PackedPairs, pack, union
from bloomlink_linker.search.plan import Scan

LOWEST_CHOSEN_FLOOR = 0.5
MOST_KEPT = 64

_AFFORDABLE_PAIRS = 28
_FLOOR_QUERIES = 256
_FLOOR_NEIGHBOURS = 128
_STANDING_OUT = 0.1


def spread(rows: Indexes, count: int) -> Indexes:
    """At most `count` of the rows, evenly spaced. Rows come in the order of a digest."""
    count = min(count, len(rows))
    return rows[np.arange(count) * len(rows) // max(count, 1)]


def most_kept(rows: int) -> int:
    """The pairs that one row may add to one scan's candidates."""
    return min(MOST_KEPT, max(16, (1 << 26) // max(rows, 1)))


def floor_of(filters: Filters, party: Bytes, scan: Scan, threads: int | None) -> float:
    """The scan's own floor, or one that leaves each row a few pairs and one for each party."""
    if scan.floor is not None:
        return scan.floor
    usual = float(np.interp(np.log10(max(len(party), 1)), [5, 6], [10, 3]))
    parties = int(np.count_nonzero(np.bincount(party)))
    return min(scan.highest_floor, floor_for(filters, usual + 0.75 * max(parties - 2, 0), threads))


def floor_for(filters: Filters, pairs_a_row: float, threads: int | None = 1) -> float:
    """The lowest floor that leaves about so many pairs for each row."""
    queries, lowest = spread(filters.present, _FLOOR_QUERIES), LOWEST_CHOSEN_FLOOR
    found = scan_queries(filters, queries, filters.present, lowest, _FLOOR_NEIGHBOURS, threads)
    return max(lowest, _dice_leaving(found, len(queries), _FLOOR_NEIGHBOURS, pairs_a_row))


def probe(
    filters: Filters, queries: Indexes, floor: float, threads: int | None = 1
) -> tuple[PackedPairs, float]:
    """The queries' pairs that a forest should find, and the floor that it can afford.

    That is the floor given, unless most rows would have more pairs than they may keep. Of a query
    with too many pairs, only those that stand out count.
    """
    found = scan_queries(filters, queries, filters.present, floor, MOST_KEPT, threads)
    return owed_pairs(found, len(queries), floor)


def owed_pairs(found: Neighbours, queries: int, floor: float) -> tuple[PackedPairs, float]:
    """`probe`, given the best MOST_KEPT neighbours of so many queries."""
    floor = max(floor, _dice_leaving(found, queries, MOST_KEPT, _AFFORDABLE_PAIRS))
    cutoff = _cutoff(found, MOST_KEPT)
    owed = found.dice >= np.where(cutoff >= floor, cutoff + _STANDING_OUT, floor)
    return union([pack(found.query[owed], found.target[owed])]), floor


def _dice_leaving(found: Neighbours, queries: int, keep: int, pairs_a_row: float) -> float:
    """The Dice that so many pairs a row exceed, or 0 if there are fewer."""
    # Rows in a crowd of near copies would push the floor up for everyone else.
    crowded = _cutoff(found, keep) >= 1 - _STANDING_OUT
    allowed = int(2 * pairs_a_row * (queries - crowded.sum() // keep))  # a pair has two rows
    dice = np.sort(found.dice[~crowded])[::-1]
    return float(dice[allowed]) if len(dice) > allowed else 0.0


def _cutoff(found: Neighbours, keep: int) -> Floats:
    """For each pair, its query's lowest Dice if the query ran out of room, and otherwise -1."""
    ends = np.flatnonzero(np.diff(found.query, append=-1))
    sizes = np.diff(ends, prepend=-1)
    return np.repeat(np.where(sizes == keep, found.dice[ends], -1.0), sizes)
