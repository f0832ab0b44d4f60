"""A uniform shuffle of more records than fit in memory.

Each record goes to a random pile, and each pile is shuffled in turn (Rao and Sandelius). Every
choice comes from the system's generator. Only encoded words reach the disk, in a nameless file.
"""

import io
import secrets
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Indexes, Integers, Words
from bloomlink_common.runtime.kernels import ahead, thread_count

_PILE_BYTES = 1 << 24
_RESIDENT_BYTES = 1 << 27
_MAX_PILES = 1 << 16
_PILES_AT_ONCE = 2


class Shuffler:
    """Takes records in batches, and then gives them all back in random order."""

    def __init__(self, store: io.BufferedIOBase, width: int, piles: int, threads: int) -> None:
        self._store = store
        self._width = width
        self._piles = piles
        self._threads = threads
        self._reading = threading.Lock()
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
        piles = ahead(self._shuffled, range(self._piles), self._threads)
        return (pile for pile in piles if len(pile[0]))

    def _shuffled(self, pile: int) -> tuple[Integers, Words]:
        rows, words = self._read(pile)
        order = np.argsort(np.frombuffer(secrets.token_bytes(8 * len(rows)), np.uint64))
        return rows[order], words.take(order, axis=0)

    def _read(self, pile: int) -> tuple[Integers, Words]:
        parts = [
            order[cuts[pile] : cuts[pile + 1]] + np.int64(first)
            for first, order, cuts in self._batches
        ]
        rows = np.concatenate(parts)
        words = np.empty((len(rows), self._width), np.uint64)
        places = np.split(words, np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64))
        with self._reading:
            for (first, _, cuts), place in zip(self._batches, places, strict=True):
                self._store.seek(8 * self._width * (first + int(cuts[pile])))
                self._store.readinto(place.reshape(-1).view(np.uint8).data)
        return rows, words


@contextmanager
def shuffler(rows: int, width: int, spill: Path, threads: int | None = 1) -> Iterator[Shuffler]:
    """Room for `rows` records: in memory if they are few, and otherwise in the folder `spill`."""
    size = 8 * rows * width
    piles = min(1 << (size // _PILE_BYTES).bit_length(), _MAX_PILES)
    with io.BytesIO() if size <= _RESIDENT_BYTES else tempfile.TemporaryFile(dir=spill) as store:
        yield Shuffler(store, width, piles, min(thread_count(threads), _PILES_AT_ONCE))
