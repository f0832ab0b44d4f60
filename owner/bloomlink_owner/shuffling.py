"""A uniform shuffle of more records than fit in memory.

Each record goes to a random pile, and each pile is shuffled in turn (Rao and Sandelius). Every
choice comes from the system's generator. Only encoded words reach the disk, in a nameless file.
"""

import io
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from bloomlink_common.arrays import Indexes, Integers, Words

_PILE_BYTES = 1 << 24
_RESIDENT_BYTES = 1 << 27
_MAX_PILES = 1 << 16


class Shuffler:
    """Takes records in batches, and then gives them all back in random order."""

    def __init__(self, store: IO[bytes], width: int, piles: int) -> None:
        self._store = store
        self._width = width
        self._piles = piles
        self._rows = 0
        self._batches: list[tuple[int, Indexes, Indexes]] = []

    def add(self, words: Words) -> None:
        draws = np.frombuffer(secrets.token_bytes(2 * len(words)), np.uint16)
        piles = draws & np.uint16(self._piles - 1)
        order = np.argsort(piles, kind="stable")
        cuts = np.searchsorted(piles[order], np.arange(self._piles + 1))
        self._store.write(words.take(order, axis=0).data)
        self._batches.append((self._rows, order.astype(np.int32), cuts.astype(np.int32)))
        self._rows += len(words)

    def shuffled(self) -> Iterator[tuple[Integers, Words]]:
        """Piles of records, each with the numbers that its rows had when they were added."""
        for pile in range(self._piles):
            rows, words = self._read(pile)
            order = np.argsort(np.frombuffer(secrets.token_bytes(8 * len(rows)), np.uint64))
            if len(rows):
                yield rows[order], words.take(order, axis=0)

    def _read(self, pile: int) -> tuple[Integers, Words]:
        rows, content = [], []
        for first, order, cuts in self._batches:
            start, stop = int(cuts[pile]), int(cuts[pile + 1])
            rows.append(order[start:stop] + np.int64(first))
            self._store.seek(8 * self._width * (first + start))
            content.append(self._store.read(8 * self._width * (stop - start)))
        words = np.frombuffer(b"".join(content), np.uint64)
        return np.concatenate(rows), words.reshape(-1, self._width)


@contextmanager
def shuffler(rows: int, width: int, spill: Path) -> Iterator[Shuffler]:
    """Room for `rows` records: in memory if they are few, and otherwise in the folder `spill`."""
    size = 8 * rows * width
    piles = min(1 << (size // _PILE_BYTES).bit_length(), _MAX_PILES)
    with io.BytesIO() if size <= _RESIDENT_BYTES else tempfile.TemporaryFile(dir=spill) as store:
        yield Shuffler(store, width, piles)
