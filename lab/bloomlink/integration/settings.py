"""The choices that a user may make. With none, everything is learned from the files."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.options import LEAST_PROBABILITY


class Distance(StrEnum):
    """How far apart two values of one attribute are."""

    EDIT = "edit"
    REVERSAL = "reversal"
    NICKNAME = "nickname"
    TRUNCATION = "truncation"
    NAME = "name"
    PHONETIC = "phonetic"


class Combination(StrEnum):
    """The paper's record distances."""

    RDED = "RDED"
    NDED = "NDED"
    PDED = "PDED"
    EDNAME = "EDname"
    EDALL = "EDall"
    PDNAME = "PDname"

    @property
    def for_names(self) -> Distance:
        """The distance between given names and between family names."""
        by_letter = {
            "R": Distance.REVERSAL,
            "N": Distance.NAME,
            "P": Distance.PHONETIC,
            "E": Distance.EDIT,
        }
        return by_letter[self[0]]

    @property
    def names_only(self) -> bool:
        return self.endswith("name")


class Algorithm(StrEnum):
    BIA = "bia"  # all pairs, the whole dendrogram
    PCD = "pcd"  # all pairs, the dendrogram up to the threshold
    IDS = "ids"  # all pairs, no dendrogram
    TPA = "tpa"  # pairs whose family names share an l-mer, no dendrogram

    @property
    def keeps_dendrogram(self) -> bool:
        return self in (Algorithm.BIA, Algorithm.PCD)


@dataclass(frozen=True)
class Settings:
    """Any choice but `threshold` and `threads` asks for the paper's method."""

    distance: Combination | None = None
    compare: Mapping[str, Distance] = field(default_factory=dict)
    """Distances for single attributes, over those of the combination."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Each attribute weighs 1 unless named here. A weight of 0 leaves it out."""
    min_shared: int | None = None
    """Two records with fewer attributes in common are never linked."""
    proportional: bool = False
    threshold: float | None = None
    """The largest distance to link at or, for the learned distance, the least probability."""
    algorithm: Algorithm | None = None
    fced: bool | None = None
    mer: int | None = None
    """The length of TPA's l-mers."""
    threads: int | None = None

    @property
    def learned(self) -> bool:
        choices = (self.distance, self.min_shared, self.algorithm, self.fced, self.mer)
        tuned = self.compare or self.weights or self.proportional
        return not tuned and all(choice is None for choice in choices)

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise BloomlinkError(fault)

    def _fault(self) -> str | None:
        if any(not 0 <= weight < math.inf for weight in self.weights.values()):
            return "A weight is a number of 0 or more. Mend --weight."
        if self.min_shared is not None and self.min_shared < 1:
            return "Linked records share at least one attribute. Raise --min-shared."
        if self.mer not in (None, 3, 4):
            return "TPA blocks on 3-mers or 4-mers. Pass --mer 3 or --mer 4."
        if self.mer and self.algorithm not in (None, Algorithm.TPA):
            return "Only TPA has blocks. Drop --mer, or pass --algorithm tpa."
        if self.fced and self.algorithm and self.algorithm.keeps_dendrogram:
            return "FCED goes with IDS or TPA. Drop --fced, or pass --algorithm ids."
        if self.threshold is not None and not 0 <= self.threshold < math.inf:
            return "A threshold is a number of 0 or more. Mend --threshold."
        if (
            self.learned
            and self.threshold is not None
            and not LEAST_PROBABILITY <= self.threshold < 1
        ):
            return (
                f"The learned distance takes a probability from {LEAST_PROBABILITY} to below 1 as "
                "its threshold. For a number of edits, add --distance EDall."
            )
        if self.proportional and (self.threshold or 0) > 1:
            return "A proportional threshold lies between 0 and 1. Lower --threshold."
        return None
