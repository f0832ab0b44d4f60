"""All that an attack sees, and what it answers. Neither the secret nor the truth is here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bloomlink.attacks.classes import Classes, Crowds, classes_of, crowds
from bloomlink.attacks.shadow import Shadow
from bloomlink_common.arrays import Flags, Floats, Integers, Words
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import Segment, SegmentKind


@dataclass(frozen=True)
class Landmarks:
    """Records that the attacker knows, or believes that it does."""

    rows: Integers
    shadows: Integers
    """Each one's row in the shadow."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Flags | Integers | slice) -> "Landmarks":
        return Landmarks(self.rows[which], self.shadows[which])

    def __add__(self, other: "Landmarks") -> "Landmarks":
        return Landmarks(np.append(self.rows, other.rows), np.append(self.shadows, other.shadows))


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
    shadow: Shadow
    people: int
    """How many of the shadow's first rows are the register."""
    known: Landmarks
    targets: Integers
    """The rows for the steps that compare a row with the whole register."""

    @cached_property
    def filters(self) -> list[Segment]:
        return list(self.study.segments[: len(self.study.filters)])

    @cached_property
    def joinable(self) -> list[Segment]:
        """The segments whose equality means equal values: filters, then keys."""
        return [s for s in self.study.segments if s.kind is not SegmentKind.LOCKED]

    @cached_property
    def classes(self) -> Classes:
        return classes_of(self.words, self.joinable, self.clusters)

    @cached_property
    def shadow_classes(self) -> Classes:
        return classes_of(self.shadow.words, self.joinable, np.arange(self.people))

    @cached_property
    def crowds(self) -> Crowds:
        return crowds(self.classes, self.shadow_classes)

    def open_targets(self, landmarks: Landmarks) -> Integers:
        return np.setdiff1d(self.targets, landmarks.rows)

    @property
    def sampled(self) -> bool:
        return 2 * len(self.targets) < len(self.words) - len(self.known)
