"""What a drafter may choose. All else follows from the data."""

from dataclasses import dataclass

from bloomlink_common.study.vocabulary import Hashing, Scheme


@dataclass(frozen=True)
class Choices:
    scheme: Scheme = Scheme.DIFFUSED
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
