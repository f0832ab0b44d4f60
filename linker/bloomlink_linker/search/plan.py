"""What a caller asks of the search, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass

from bloomlink_common.arrays import Flags, Indexes


@dataclass(frozen=True)
class Scan:
    """Find the pairs whose Dice on some words reaches a floor. All zeros there means absent."""

    words: slice
    floor: float | None = None
    """Unset, the search chooses it from a sample."""
    diffused: bool = False
    highest_floor: float = 1.0
    """A floor that the search chooses is no higher."""
    tail: bool = False
    """Whether the scorer learns from the strangers just above a floor that the search chooses."""


@dataclass(frozen=True)
class Join:
    """Find the pairs that are equal on some word columns, none of which is zero."""

    columns: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    joins: tuple[Join, ...] = ()
    scans: tuple[Scan, ...] = ()
    apart: bool = False
    """Whether each party is scanned alone for the pairs within it, as if there were no other."""


@dataclass(frozen=True)
class Candidates:
    """Pairs of rows with left < right, each once, sorted by left and then by right."""

    left: Indexes
    right: Indexes
    floors: tuple[float, ...]
    """The floor that each scan used."""
    recall: float | None
    """The estimated share found of the wanted pairs: 1 after an exact scan, None if unknown."""
    trees: int
    compared: int
    """How many times the scans compared two rows."""
    skipped_blocks: int = 0
    """How many times a join met a key that too many rows share."""


Wanted = Callable[[Indexes, Indexes, Indexes, Indexes], Flags]
"""Given (found left, found right, probe left, probe right): which probe pairs would be linked.

The probe is a sample of the pairs found so far.
"""
