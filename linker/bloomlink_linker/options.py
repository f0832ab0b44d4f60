"""The choices that an operator may make. The defaults need no tuning."""

from dataclasses import dataclass
from enum import StrEnum


class Search(StrEnum):
    FOREST = "forest"
    TREE = "tree"
    EXACT = "exact"


class Method(StrEnum):
    """How the score of two clusters follows from the scores of their pairs."""

    AVERAGE = "average"
    SINGLE = "single"
    COMPLETE = "complete"


@dataclass(frozen=True)
class Options:
    search: Search = Search.FOREST
    leaf_size: int | None = None
    max_depth: int | None = None
    recall: float = 0.995
    method: Method = Method.AVERAGE
    threshold: float | None = None
    """Dice for a scheme of one segment, and otherwise a match probability."""
    threads: int | None = None
