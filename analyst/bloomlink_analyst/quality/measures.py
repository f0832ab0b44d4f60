"""Link rates and estimated errors of groups of released rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Floats, Integers
from bloomlink_common.formats.release import Outcome, Release


@dataclass(frozen=True)
class Measures:
    rows: int
    people: int
    linked_people: int
    """Those who have a row in another party."""
    shared: list[int]
    """By party: the people who have a row there."""
    outcomes: list[int]
    """The rows of each Outcome."""
    wrong: float
    """The expected number of linked rows that are tied to another person's."""
    missed: float
    """The expected number of rows that should have been linked, and were not."""

    @property
    def linked_rows(self) -> int:
        return self.outcomes[Outcome.LINKED]

    @property
    def wrong_share(self) -> float | None:
        return self.wrong / self.linked_rows if self.linked_rows else None

    @property
    def missed_share(self) -> float | None:
        """Of the rows that should be linked."""
        true = self.linked_rows - self.wrong + self.missed
        return self.missed / true if true else None


class People:
    """The people of a release, and the parties that hold each."""

    def __init__(self, release: Release) -> None:
        self._hidden, self._count = release.facts.hidden, len(release.facts.parties)
        ids = _ids(release.rows)
        starts = np.flatnonzero(_first_of_run(ids))
        self._ids = ids[starts]
        bits = 1 << release.rows["party"].astype(np.int64)
        self._parties: Integers = np.bitwise_or.reduceat(bits, starts)

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def linked(self) -> int:
        return int(np.count_nonzero(np.bitwise_count(self._parties) > 1))

    def measures(self, rows: NDArray[np.void], group: Integers, groups: int) -> list[Measures]:
        """For each group of one party's rows. A person counts once in each of their groups."""
        person = np.searchsorted(self._ids, _ids(rows))
        both = np.sort(person * groups + group)
        person, group_of_person = np.divmod(both[_first_of_run(both)], groups)
        parties = self._parties[person]

        def people(chosen: Flags | slice) -> list[int]:
            counts: list[int] = np.bincount(group_of_person[chosen], minlength=groups).tolist()
            return counts

        def total(weights: Floats | Flags) -> Floats:
            return np.bincount(group, weights, groups).astype(np.float64)

        outcomes = np.array([total(rows["outcome"] == outcome) for outcome in Outcome])
        linked, chance = rows["outcome"] == Outcome.LINKED, rows["percent"] / 100
        right, near = total(chance * linked), total(chance * ~linked)
        comparable = outcomes[: Outcome.TOO_EMPTY].sum(axis=0)
        # An empty row is taken to have a match as often as the other rows of its group.
        true = (right + near) * (1 + self._hidden)
        true = np.minimum(true, comparable) * outcomes.sum(axis=0) / np.maximum(comparable, 1)
        shared = np.array([people(parties >> bit & 1 > 0) for bit in range(self._count)])
        columns = (
            outcomes.sum(axis=0).astype(int).tolist(),
            people(slice(None)),
            people(np.bitwise_count(parties) > 1),
            shared.T.tolist(),
            outcomes.T.astype(int).tolist(),
            (outcomes[Outcome.LINKED] - right).tolist(),
            (true - right).tolist(),
        )
        return [Measures(*values) for values in zip(*columns, strict=True)]


def _ids(rows: NDArray[np.void]) -> NDArray[np.uint64]:
    """The first half of each person_id, by which a release is sorted."""
    return rows["person_id"][:, :8].copy().view(">u8")[:, 0].astype(np.uint64)


def _first_of_run(ordered: NDArray[np.integer]) -> Flags:
    return np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]
