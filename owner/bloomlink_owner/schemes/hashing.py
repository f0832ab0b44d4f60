"""Tokens become positions in a Bloom filter, by one of four keyed rules."""

from dataclasses import dataclass, field

import numpy as np

from bloomlink_common.arrays import Integers
from bloomlink_common.study.vocabulary import Hashing
from bloomlink_owner.schemes.prf import draws

_LN2 = 0.6931471805599453
_ONE = 1 << 32


@dataclass(frozen=True)
class Hasher:
    """Where the tokens of one field fall in a Bloom filter of `length` bits."""

    key: bytes = field(repr=False)
    length: int
    share: float = 1.0
    """The field's share of the length × ln 2 insertions that leave the filter half full."""
    hashes: int | None = None
    hashing: Hashing = Hashing.INDEPENDENT

    def counts(self, tokens: Integers, parts: Integers) -> Integers:
        """How many of its positions each token sets, when it has one part in `parts`.

        A token always rounds its part at the same keyed fraction and takes its positions from
        the front of one sequence, so a value that grows by a letter loses few bits.
        """
        if self.hashes:
            return np.full(len(tokens), self.hashes)
        insertions = round(self.share * self.length * _LN2 * _ONE)
        counts: Integers = (insertions // parts + self._seeds(tokens)[:, 3]) // _ONE
        return counts

    def positions(self, tokens: Integers, counts: Integers) -> Integers:
        """Positions 1 to count of each token, one token after another."""
        starts = np.cumsum(counts) - counts
        i = np.arange(1, counts.sum() + 1) - np.repeat(starts, counts)
        if self.hashing is Hashing.INDEPENDENT:
            words = draws(self.key, np.repeat(tokens, counts), i)[:, 0]
            return (words % np.uint64(self.length)).astype(np.int64)
        h1, h2, h3 = (np.repeat(h, counts) for h in self._steps(tokens))
        positions: Integers = h1 + i * h2
        if self.hashing is Hashing.TRIPLE:
            positions += i * (i - 1) // 2 * h3
        elif self.hashing is Hashing.ENHANCED:
            positions += (i**3 - i) // 6
        return positions % self.length

    def _steps(self, tokens: Integers) -> tuple[Integers, Integers, Integers]:
        """h1, h2 and h3. h2 is coprime to the length, or some tokens would set very few bits."""
        seeds = self._seeds(tokens)
        coprime = np.flatnonzero(np.gcd(np.arange(self.length), self.length) == 1)
        h2 = coprime[seeds[:, 1] % len(coprime)]
        return seeds[:, 0] % self.length, h2, seeds[:, 2] % self.length

    def _seeds(self, tokens: Integers) -> Integers:
        """Four 32-bit numbers for each token."""
        return draws(self.key, tokens, np.zeros_like(tokens)).view(np.uint32).astype(np.int64)
