"""The encoded records of all parties, as the linker's core takes them."""

from dataclasses import dataclass, field

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes, Words
from bloomlink_common.study.schema import Study


def no_variants() -> Indexes:
    return np.empty(0, np.int32)


@dataclass(frozen=True)
class Party:
    name: str
    no_duplicates: bool = False


@dataclass(frozen=True)
class Records:
    study: Study
    parties: tuple[Party, ...]
    words: Words
    """Each row's record, and then the variants. It may be mapped from a file."""
    party: Bytes
    """Shape (rows,): each row's index into `parties`."""
    disposable: bool = False
    """Whether linking may leave the words in another order, which saves time."""
    variants: Indexes = field(default_factory=no_variants)
    """For each record after the rows' own, the row of which it is a further one."""
