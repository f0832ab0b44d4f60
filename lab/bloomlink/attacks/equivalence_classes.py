"""Equivalence classes of equal segments: which rows share one, and how many people do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bloomlink.attacks.hamming import Matrix
from bloomlink_common.arrays import Flags, Indexes, Integers, Words
from bloomlink_common.study.segments import Segment


@dataclass(frozen=True)
class Classes:
    """A class is the rows that have one value in one segment. All segments share a numbering."""

    of: Indexes
    """Shape (rows, segments), and -1 where a segment is absent."""
    person: Integers
    """A number for each row's person, for as many of the first rows as count as members."""

    @cached_property
    def starts(self) -> Integers:
        """Class c has the rows `members[starts[c]:starts[c + 1]]`. Class -1 has none."""
        counted = self.of[: len(self.person)]
        sizes = np.bincount(counted[counted >= 0], minlength=self.of.max() + 2)
        return np.append(0, np.cumsum(sizes))

    @cached_property
    def members(self) -> Indexes:
        columns = self.of[: len(self.person)].T
        return np.concatenate(
            [
                np.argsort(column)[np.count_nonzero(column < 0) :].astype(np.int32)
                for column in columns
            ]
        )

    @cached_property
    def sizes(self) -> Integers:
        """Each class's rows, and a last 0 for class -1."""
        return np.diff(self.starts)

    @cached_property
    def people(self) -> Integers:
        """Each class's people, and a last 0 for class -1."""
        counts = np.zeros_like(self.sizes)
        span = int(self.person.max()) + 1
        for column in self.of[: len(self.person)].T:
            held = pl.Series((column.astype(np.int64) * span + self.person)[column >= 0])
            np.add.at(counts, held.unique().to_numpy() // span, 1)
        return counts

    def expand(self, classes: Indexes | Integers) -> tuple[Integers, Integers]:
        """Every member of these classes: its class's place in the argument, and its row."""
        place, index = runs(self.starts[classes], self.sizes[classes])
        return place, self.members[index].astype(np.int64)


def runs(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """For each item of each run, the run's number and the item's index."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) + (starts - np.cumsum(lengths) + lengths)[run]


def classes_of(words: Words, segments: list[Segment], person: Integers) -> Classes:
    of = np.empty((len(words), len(segments)), np.int32)
    first = 0
    for number, segment in enumerate(segments):
        own = words[:, segment.words]
        digests = pl.DataFrame(own, orient="row").hash_rows()
        ranks = digests.rank("dense").to_numpy().astype(np.int32) - 1
        of[:, number] = np.where(own.any(axis=1), first + ranks, -1)
        first += int(ranks.max()) + 1
    return Classes(of, person)


@dataclass(frozen=True)
class SegmentCounts:
    """How many others share each segment, on a scale where sampling noise is about 1.

    Each has the shape (rows, segments). The register's are what its people should show.
    """

    seen: Matrix
    expected: Matrix
    present: Flags

    def cost(self, rows: Integers, people: Integers) -> Matrix:
        """Roughly minus the log likelihood. Segments share fields, so each counts for less."""
        gaps = np.minimum((self.seen[rows] - self.expected[people]) ** 2 / 2, 3)
        total: Matrix = (gaps * self.present[rows]).sum(axis=1) / np.float32(gaps.shape[1] ** 0.5)
        return total


def segment_counts(real: Classes, reference: Classes) -> SegmentCounts:
    seen, expected = (
        np.maximum(side.people - 1, 0).astype(np.float32)[side.of] for side in (real, reference)
    )
    present, register = real.of >= 0, expected[: len(reference.person)]
    coverage = min(1.0, len(np.unique(real.person)) / len(register))
    # Errors break some equalities, so each segment has its own rate at which they survive.
    mean_seen = seen.sum(axis=0, dtype=np.float64) / np.maximum(present.sum(axis=0), 1)
    rate = np.minimum(
        mean_seen / np.maximum(register.mean(axis=0, dtype=np.float64), 1e-9), coverage
    )
    scale = (2 / np.sqrt(1 - 0.9 * rate)).astype(np.float32)
    expected *= rate.astype(np.float32)
    return SegmentCounts(scale * np.sqrt(seen + 0.375), scale * np.sqrt(expected + 0.375), present)
