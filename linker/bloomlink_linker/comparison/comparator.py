"""What a comparator gives the Fellegi–Sunter model: comparison vectors, and the u behind them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Self

import numpy as np

from bloomlink_common.arrays import Flags, Floats, Integers, Levels, Words
from bloomlink_common.runtime.kernels import in_threads, spans
from bloomlink_common.study.agreement import LEVELS, UNKNOWN
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import TYPICAL_SURPRISE, Kind
from bloomlink_linker.records.pairs import Pairs

_PAIRS_IN_A_TASK = 1 << 16


@dataclass(frozen=True)
class Fields:
    """What is known of the compared fields before any pair is seen."""

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    u: Floats
    """Shape (fields, levels): how often two strangers reach each level of agreement."""
    households: float
    """The share of people who have a relative in the same file."""
    relatives_found: float
    """The share of relatives that become candidates although all that is personal differs."""

    shared_by_relatives: float | None = None
    """The share of relatives who carry one identifier, where a file shows it."""
    bases: tuple[str, ...] = ()
    """For each field, the fine one that it is a coarse form of, or else itself."""
    keyed: Flags = field(default_factory=lambda: np.zeros((0, 0), np.bool_))
    """Shape (fields, anchors): whether the key holds a part of the field, or of a form of it."""

    def keep_finest(self, levels: Levels) -> None:
        """Blank a coarse field wherever a finer form of it shows: that is the same evidence."""
        for finer, coarser in permutations(range(len(self.bases)), 2):
            related = self.bases[finer] == self.bases[coarser] != self.names[coarser]
            if related and (
                self.bases[finer] == self.names[finer] or self.u[finer, 0] < self.u[coarser, 0]
            ):
                levels[levels[:, finer] != UNKNOWN, coarser] = UNKNOWN

    @classmethod
    def stated(cls, fields: Sequence[Field], households: float, relatives_found: float) -> Self:
        """With u as a study states it or, where it is silent, as is typical of each kind."""
        u = np.empty((len(fields), LEVELS))
        for row, own in zip(u, fields, strict=True):
            typical = TYPICAL_SURPRISE[own.kind]
            surprise = own.surprise[: LEVELS - 1]
            surprise += (typical, max(typical - 3, 8), max(typical / 2, 6), 4.0)[len(surprise) :]
            row[:-1] = 2.0 ** -np.array(surprise)
            row[-1] = max(1 - row[:-1].sum(), 0.02)
        names, kinds = zip(*((f.name, f.kind) for f in fields), strict=True)
        shared = max((f.relatives for f in fields if f.relatives is not None), default=None)
        bases = tuple(f.base for f in fields)
        u /= u.sum(axis=1, keepdims=True)
        return cls(names, kinds, u, households, relatives_found, shared, bases)


@dataclass(frozen=True)
class Vectors:
    """The comparison vectors of some pairs."""

    levels: Levels
    """Shape (pairs, fields): each field's level of agreement."""
    keys: Words
    """Shape (pairs, 2): a bit for each anchor that both records hold, and for each one shared."""
    rarity: Levels
    """Shape (pairs,): by how many bits the values that agree are rarer than u takes them for."""

    @classmethod
    def unknown(cls, pairs: int, fields: int) -> Self:
        levels = np.full((pairs, fields), UNKNOWN, np.int8)
        return cls(levels, np.zeros((pairs, 2), np.uint64), np.zeros(pairs, np.int8))

    def __getitem__(self, chosen: Integers | slice) -> "Vectors":
        return Vectors(self.levels[chosen], self.keys[chosen], self.rarity[chosen])

    def __add__(self, other: "Vectors") -> "Vectors":
        return self.joined([self, other])

    @classmethod
    def joined(cls, parts: "Sequence[Vectors]") -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Comparator(ABC):
    """Compares records field by field: through locked filters, plain filters or plaintext."""

    fields: Fields
    anchors = 0
    absent_weight = 0.3
    """The least weight of each pair in a cluster's average. Pairs not scored count as 0, so
    too few candidates between two clusters keep them apart."""

    @abstractmethod
    def fill(self, pairs: Pairs, vectors: Vectors) -> None:
        """Write what the pairs show into `vectors`, whose levels start as unknown."""

    def compare(self, pairs: Pairs, threads: int | None = 1) -> Vectors:
        vectors = Vectors.unknown(len(pairs), len(self.fields.names))
        tasks = spans(len(pairs), _PAIRS_IN_A_TASK)
        in_threads(lambda span: self.fill(pairs[span], vectors[span]), tasks, threads)
        return vectors

    def without_counts(self) -> "Comparator":
        """One whose vectors depend on no record but the pair's own two."""
        return self
