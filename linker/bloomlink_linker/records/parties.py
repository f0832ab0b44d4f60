"""The encoded records of all parties, as the linker's core takes them."""

from dataclasses import dataclass

from bloomlink_common.arrays import Bytes, Words
from bloomlink_common.study.schema import Study


@dataclass(frozen=True)
class Party:
    name: str
    no_duplicates: bool = False


@dataclass(frozen=True)
class Records:
    study: Study
    parties: tuple[Party, ...]
    words: Words
    """Shape (rows, study.width). It may be mapped from a file."""
    party: Bytes
    """Shape (rows,): each row's index into `parties`."""
    disposable: bool = False
    """Whether linking may leave the words in another order, which saves time."""
