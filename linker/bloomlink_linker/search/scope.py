"""The pairs that one search looks for: those among some rows, or only those across parties."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.leaves import Leaves
from bloomlink_linker.search.pairs import PackedPairs, unpack


@dataclass(frozen=True)
class Scope:
    """With neither field set, it is every pair."""

    own: int | None = None
    """The one party within which the pairs lie."""
    across: bool = False

    @classmethod
    def dividing(cls, party: Bytes, *, apart: bool) -> list[Self]:
        """Scopes that hold each pair once. The last has the rows of every party."""
        parties = np.flatnonzero(np.bincount(party)).tolist()
        if not apart or len(parties) < 2:
            return [cls()]
        return [*map(cls, parties), cls(across=True)]

    def narrowed(self, filters: Filters, party: Bytes) -> Filters:
        """The filters, with any other party's rows absent."""
        if self.own is None:
            return filters
        return replace(
            filters, present=filters.present.compress(party[filters.present] == self.own)
        )

    def holds(self, pairs: PackedPairs, party: Bytes) -> Flags:
        left, right = (party[side] for side in unpack(pairs))
        held: Flags = (left != right) | (not self.across)
        return held if self.own is None else (left == self.own) & (right == self.own)

    def arranged(self, rows: Indexes, party: Bytes) -> tuple[Indexes, "Guests"]:
        """The rows in the order that their leaves need, and how to compare those."""
        if not self.across:
            return rows, Guests(len(rows), hosts_only=False)
        sizes = np.bincount(party[rows], minlength=1)
        guest = party[rows] != sizes.argmax()
        guests = Guests(int(guest.sum()), hosts_only=np.count_nonzero(sizes) == 2)
        return np.append(rows.compress(guest), rows.compress(~guest)), guests


@dataclass(frozen=True)
class Guests:
    """The first rows of a search. The rest are one party's, and need not meet each other."""

    count: int
    hosts_only: bool
    """Whether the guests are one party's too."""

    def groups(self, leaves: Leaves) -> Integers:
        """For leaves that hold the rows' places in their order."""
        if self.count == len(leaves.rows):
            return leaves.groups()
        starts = np.cumsum(leaves.sizes) - leaves.sizes
        guests = np.add.reduceat(leaves.rows < self.count, starts, dtype=np.int32)
        return leaves.groups(guests.astype(np.int64), hosts_only=self.hosts_only)
