"""What a drafter may choose. All else follows from the data."""

from dataclasses import dataclass, replace
from typing import Self

from bloomlink_common.study.vocabulary import Hashing, Scheme

_USUAL_XOR = 8
"""With fewer, relatives and namesakes show through a diffused filter."""


@dataclass(frozen=True)
class Choices:
    scheme: Scheme = Scheme.ANCHORED
    hashing: Hashing = Hashing.INDEPENDENT
    bits: int | None = None
    """The length of each filter."""
    hashes: int | None = None
    sample: float | None = None
    xor: int | None = None
    expected_rows: int | None = None
    """In all the parties' files together."""
    standing: bool = False
    study_id: str | None = None

    def settled(self) -> Self:
        """An XOR alone selects the diffused scheme, and that scheme alone has the usual XOR."""
        if self.scheme is Scheme.DIFFUSED and self.xor is None:
            return replace(self, xor=_USUAL_XOR)
        if self.scheme is Scheme.ANCHORED and self.xor is not None:
            return replace(self, scheme=Scheme.DIFFUSED)
        return self
