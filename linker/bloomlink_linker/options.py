"""The choices that an operator may make. The defaults need no tuning."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from bloomlink_common.runtime.engines import Engine

EVEN_ODDS = 0.5
LEAST_PROBABILITY = 0.02
"""A dendrogram keeps no less likely merge."""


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
    engine: Engine = Engine.EMBEDDED
    master: str | None = None
    """Spark's master URL. Unset, Spark runs on this machine."""
    partition_rows: int | None = None
    """The records in one Spark task's shard."""
    approximate: bool = False
    """A standing project's scans search for the changed rows only, so it may differ a little."""

    @classmethod
    def of(cls, plain: Mapping[str, Any]) -> Self:
        """From the fields as JSON has them."""
        kinds = {"search": Search, "method": Method, "engine": Engine}
        return cls(**{**plain, **{name: kind(plain[name]) for name, kind in kinds.items()}})
