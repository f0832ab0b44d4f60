"""An array on disk, for writing files that are larger than memory."""

import zipfile
from dataclasses import dataclass, replace
from typing import IO, Any, Self

import numpy as np

_ROWS_AT_ONCE = 1 << 18


@dataclass
class Column:
    """It grows at its end, and serves a writer that takes slices or calls `numpy.savez`."""

    file: IO[bytes]
    like: np.ndarray
    """An array of its type, with no rows."""
    rows: range = range(0)

    def append(self, values: np.ndarray) -> None:
        self.file.write(values.tobytes())
        self.rows = range(len(self) + len(values))

    def part(self, span: slice) -> Self:
        return replace(self, rows=self.rows[span])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, span: slice) -> np.ndarray:
        rows, shape = self.rows[span], self.like.shape[1:]
        self.file.seek(rows.start * (size := self.like.itemsize * int(np.prod(shape))))
        return np.frombuffer(self.file.read(len(rows) * size), self.like.dtype).reshape(-1, *shape)

    def __array_function__(self, function: Any, _types: Any, files: Any, arrays: Any) -> Any:
        if function is not np.savez:
            return NotImplemented
        with zipfile.ZipFile(files[0], "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    if isinstance(array, Column):
                        array._write(member)
                    else:
                        np.lib.format.write_array(member, np.asarray(array))
        return None

    def _write(self, file: IO[bytes]) -> None:
        header = np.lib.format.header_data_from_array_1_0(self.like)
        shape = len(self), *self.like.shape[1:]
        np.lib.format.write_array_header_1_0(file, {**header, "shape": shape})
        for start in range(0, len(self), _ROWS_AT_ONCE):
            file.write(self[start : start + _ROWS_AT_ONCE].tobytes())
