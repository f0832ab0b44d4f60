"""A file's bytes, on disk or inside gzip or zip. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError

_START_BYTES = 1 << 16
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_DAMAGE = (gzip.BadGzipFile, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError)


@dataclass(frozen=True)
class File:
    name: str
    """What messages call it."""
    place: PurePosixPath
    """Its path within its folder or archive, without a suffix such as .gz."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    """Where it lies, unless it is packed."""

    @classmethod
    def at(cls, path: Path, folder: Path | None = None) -> Self:
        place = PurePosixPath(path.relative_to(folder or path.parent).as_posix())
        return cls(str(path), place, lambda: path.open("rb"), path)

    def __str__(self) -> str:
        return self.name

    @property
    def suffix(self) -> str:
        return self.place.suffix.lower()

    @cached_property
    def start(self) -> bytes:
        """Enough of the first bytes to tell its format."""
        with self.open() as stream:
            return stream.read(_START_BYTES)

    def content(self) -> bytes:
        with self.open() as stream:
            content = stream.read(limits.MAX_UNPACKED_BYTES + 1)
        self.refuse_unpacking(len(content))
        return content

    def seekable(self) -> Path | io.BytesIO:
        """For a reader that needs random access: the path, or the unpacked bytes."""
        return self.path or io.BytesIO(self.content())

    def refuse_unpacking(self, size: int) -> None:
        if size > limits.MAX_UNPACKED_BYTES:
            raise BloomlinkError(
                f"{self} unpacks to more than {limits.MAX_UNPACKED_BYTES >> 30} GiB, and would "
                "have to be held whole. Unpack it first."
            )

    def decompressed(self) -> "File":
        """What a gzip, bzip2 or xz file holds. Any other file is itself."""
        reader = next(
            (r for magic, r in _COMPRESSIONS.items() if self.start.startswith(magic)), None
        )
        if reader is None:
            return self

        @contextmanager
        def opened() -> Iterator[IO[bytes]]:
            with self.parsing("archive", *_DAMAGE), self.open() as packed, reader(packed) as stream:
                yield stream

        place = self.place.with_suffix("") if self.suffix in PACKED_SUFFIXES else self.place
        return File(self.name, place, opened)

    def members(self) -> list["File"]:
        """The files in a zip archive, by name."""

        @contextmanager
        def opened(name: str) -> Iterator[IO[bytes]]:
            with self._archive() as archive, archive.open(name) as stream:
                yield stream

        with self._archive() as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        readable = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
        if any(entry.flag_bits & 1 or entry.compress_type not in readable for entry in entries):
            raise BloomlinkError(f"{self} has a password or an unusual compression. Unpack it.")
        names = sorted(entry.filename for entry in entries)
        return [
            File(f"{self}/{name}", PurePosixPath(name), partial(opened, name)) for name in names
        ]

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        with self.parsing("archive", *_DAMAGE), self.open() as raw, zipfile.ZipFile(raw) as archive:
            yield archive

    @contextmanager
    def parsing(self, noun: str, *errors: type[Exception]) -> Iterator[None]:
        """Report any of these errors in the block as damage to the file."""
        try:
            yield
        except errors:
            raise self.damaged(noun) from None

    def damaged(self, noun: str) -> BloomlinkError:
        return BloomlinkError(f"{self} is a damaged {noun}, or is cut short. Export it again.")
