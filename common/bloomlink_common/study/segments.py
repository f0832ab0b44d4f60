"""Where each segment lies in an encoded record.

A record is a row of little-endian 64-bit words. Each segment starts on a word, its bit i is bit
i % 64 of its word i // 64, and its spare bits are zero. A segment of all zeros is absent.
"""

from dataclasses import dataclass
from enum import StrEnum

TAGS, TAG_BITS = 5, 12


class SegmentKind(StrEnum):
    PLAIN = "plain"  # a Bloom filter
    DIFFUSED = "diffused"  # XORs of a Bloom filter's bits
    KEY = "key"  # a keyed digest of an anchor: equal, or noise
    LOCKED = "locked"  # one field's filter, masked by an anchor: noise unless the keys are equal
    TAGS = "tags"  # the formal names of a given name, hashed by an anchor


@dataclass(frozen=True)
class Segment:
    kind: SegmentKind
    bits: int
    start: int
    """Its first word."""
    features: tuple[str, ...]
    source: int
    """The index of its filter in the study or, for a key or a locked filter, of its anchor."""

    @property
    def stop(self) -> int:
        """The word after its last."""
        return self.start + -(-self.bits // 64)

    @property
    def words(self) -> slice:
        return slice(self.start, self.stop)
