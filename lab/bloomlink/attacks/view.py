"""All that an attack sees, and what it truth. Neither the secret nor the truth is here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bloomlink.attacks.equivalence_classes import Classes, SegmentCounts, classes_of, segment_counts
from bloomlink.attacks.reference import Reference
from bloomlink_common.arrays import Flags, Floats, Integers, Words
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import Segment, SegmentKind
from bloomlink_common.study.vocabulary import Scheme


@dataclass(frozen=True)
class Landmarks:
    """Records that the attacker knows, or believes that it does."""

    rows: Integers
    references: Integers
    """Each one's row in the reference."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Flags | Integers | slice) -> "Landmarks":
        return Landmarks(self.rows[which], self.references[which])

    def __add__(self, other: "Landmarks") -> "Landmarks":
        return Landmarks(
            np.append(self.rows, other.rows), np.append(self.references, other.references)
        )


@dataclass(frozen=True)
class Matches:
    """For some rows, the likeliest person and the log odds of that over the alternatives."""

    rows: Integers
    people: Integers
    margin: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    def __getitem__(self, which: Flags | Integers) -> "Matches":
        return Matches(self.rows[which], self.people[which], self.margin[which])

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(
            np.append(self.rows, other.rows),
            np.append(self.people, other.people),
            np.append(self.margin, other.margin),
        )

    def updated(self, newer: "Matches") -> "Matches":
        return self[~np.isin(self.rows, newer.rows)] + newer

    def surest(self, margin: float, most: int | None = None) -> Landmarks:
        order = np.argsort(-self.margin)[: np.count_nonzero(self.margin >= margin)][:most]
        return Landmarks(self.rows[order], self.people[order])


@dataclass(frozen=True)
class Guesses:
    """An attack's matches. For a row that has several, the surest counts."""

    scanned: Matches
    """From steps that any row could have reached."""
    sampled: Matches
    """From steps that only the targets reached."""

    def __add__(self, other: "Guesses") -> "Guesses":
        return Guesses(self.scanned + other.scanned, self.sampled + other.sampled)


@dataclass(frozen=True)
class View:
    study: Study
    words: Words
    clusters: Integers
    """The linker's own result."""
    reference: Reference
    people: int
    """How many of the reference's first rows are the register."""
    known: Landmarks
    targets: Integers
    """The rows for the steps that compare a row with the whole register."""

    @cached_property
    def filters(self) -> list[Segment]:
        return list(self.study.segments[: len(self.study.filters)])

    @cached_property
    def plain(self) -> bool:
        """Whether the records are the papers' Bloom filters, with no keys and no diffusion."""
        return self.study.scheme in (Scheme.CLK, Scheme.RLB, Scheme.ABF)

    @cached_property
    def joinable(self) -> list[Segment]:
        """The segments whose equality means equal values: filters, then keys."""
        return [s for s in self.study.segments if s.kind is not SegmentKind.LOCKED]

    @cached_property
    def classes(self) -> Classes:
        return classes_of(self.words, self.joinable, self.clusters)

    @cached_property
    def reference_classes(self) -> Classes:
        return classes_of(self.reference.words, self.joinable, np.arange(self.people))

    @cached_property
    def counts(self) -> SegmentCounts:
        return segment_counts(self.classes, self.reference_classes)

    def open_targets(self, landmarks: Landmarks) -> Integers:
        return np.setdiff1d(self.targets, landmarks.rows)

    @property
    def sampled(self) -> bool:
        return 2 * len(self.targets) < len(self.words) - len(self.known)
