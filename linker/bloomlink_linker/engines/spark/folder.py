"""Arrays in the work folder.

A task writes the same bytes however often it runs, and a stage reads only what earlier stages
wrote. So a lost task can run again, even while its first attempt is still alive.
"""

import os
import pickle
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bloomlink_common.arrays import Integers

Array = NDArray[Any]

_SMALL_BYTES = 1 << 16


@dataclass(frozen=True)
class Folder:
    path: Path

    def reserve(self, name: str, dtype: DTypeLike, *shape: int) -> None:
        """Make an array that tasks will `fill`, each its own rows."""
        np.lib.format.open_memmap(self.path / name, "w+", dtype, shape)

    def fill(self, name: str, start: int, blocks: Iterable[Array]) -> None:
        """Write blocks one after another, from the row `start` on."""
        whole = np.load(self.path / name, "r")
        with (self.path / name).open("r+b") as file:
            file.seek(whole.offset + start * whole.strides[0])
            for block in blocks:
                file.write(np.ascontiguousarray(block, whole.dtype).data)

    def save(self, name: str, values: Array) -> None:
        with self._whole(name) as file:
            np.save(file, values)

    def mapped(self, name: str) -> Array:
        """Nobody writes to it, but a read-only array would have every kernel compiled again."""
        return np.asarray(np.load(self.path / name, "r+"))

    def put(self, name: str, value: object) -> None:
        """Store an object, with its large arrays apart so that `get` can map them."""
        large: list[pickle.PickleBuffer] = []

        def in_line(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes <= _SMALL_BYTES:
                return True
            self.save(f"{name}-{len(large)}", np.asarray(buffer.raw()))
            large.append(buffer)
            return False

        with self._whole(name) as file:
            pickle.dump(value, file, 5, buffer_callback=in_line)

    def get(self, name: str) -> Any:
        large = (self.mapped(f"{name}-{number}") for number in range(2**31))
        return pickle.loads((self.path / name).read_bytes(), buffers=large)

    def send(self, name: str, values: Array, destination: Array, count: int) -> Integers:
        """Store values by their destination, from 0 to `count`. Return how many each gets."""
        sizes = np.bincount(destination, minlength=count)
        if count > 1:
            narrow = destination.astype(np.min_scalar_type(count - 1))  # so, a radix sort
            values = values.take(np.argsort(narrow, kind="stable"), axis=0)
        with self._whole(name) as file:
            cuts = np.append(0, np.cumsum(sizes)) * (values.nbytes // max(len(values), 1))
            file.write((cuts + cuts.nbytes).data)
            file.write(np.ascontiguousarray(values).data)
        return sizes

    def receive(self, name: str, dtype: DTypeLike, first: int, stop: int | None = None) -> Array:
        """What was sent to one destination, or to those from `first` to `stop`."""
        with (self.path / name).open("rb") as file:
            start, end = (
                int.from_bytes(os.pread(file.fileno(), 8, 8 * place), "little")
                for place in (first, stop or first + 1)
            )
            return np.fromfile(file, dtype, (end - start) // np.dtype(dtype).itemsize, offset=start)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink()

    @contextmanager
    def _whole(self, name: str) -> Iterator[BinaryIO]:
        """Unlike an output it needs no sync, and must not make its folder again."""
        draft = self.path / f"{name}.{secrets.token_hex(4)}.part"
        with draft.open("xb") as file:
            yield file
        draft.replace(self.path / name)
