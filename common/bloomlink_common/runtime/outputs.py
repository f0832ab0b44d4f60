"""Writing a file whole or not at all, and never over a file that the user would miss."""

import glob
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from bloomlink_common.errors import BloomlinkError

if sys.platform != "win32":
    import fcntl

File = str | os.PathLike[str]
"""A path, as a Python call takes it."""

_OPENING_BYTES = 1 << 16
"""Enough for a CSV file's header and first row."""
_DRAFT_TAG_BYTES = 4
_ANY_TAG = "[0-9a-f]" * 2 * _DRAFT_TAG_BYTES


@dataclass(frozen=True)
class Output:
    """A kind of file that a command writes."""

    noun: str
    """With its article, for messages."""
    opening: bytes | None = None
    """A regular expression that matches the start of every such file, and of no other. A kind
    that cannot be made again, such as a secret, has none: only `force` replaces it."""

    def check(self, *paths: object, force: bool, inputs: Iterable[object] = ()) -> None:
        """Refuse to write this kind to `paths` if a file would be lost. Call it before the work.

        Not even `force` replaces one of the `inputs`, or a file in a folder among them. What is
        neither a path nor a list of paths, such as None or a frame, is passed over.
        """
        sources = _existing(inputs)
        for path in _existing(paths):
            _refuse_special(path)
            # A folder of inputs may also hold an earlier output.
            folders = () if self.recognises(path) else path.resolve().parents
            if any(place.samefile(source) for place in (path, *folders) for source in sources):
                raise BloomlinkError(f"Writing {path} would replace an input. Choose another name.")
            if not force and not self.recognises(path):
                other = f", and is not {self.noun}" if self.opening else ""
                raise BloomlinkError(
                    f"{path} already exists{other}. Choose another name, or pass --force."
                )

    def recognises(self, path: Path) -> bool:
        """Whether the file is an earlier output of this kind, or empty, as `mktemp` leaves it."""
        if self.opening is None:
            return False
        with path.open("rb") as file:
            start = file.read(_OPENING_BYTES)
        return not start or bool(re.match(self.opening, start))


@contextmanager
def written(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the name `path` only if the block succeeds.

    A private file has mode 0600 from its first byte.
    """
    _refuse_special(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path.parent.glob(f".{glob.escape(path.name)}.{_ANY_TAG}.part"))
    draft = path.with_name(f".{path.name}.{secrets.token_hex(_DRAFT_TAG_BYTES)}.part")
    mode = 0o600 if private else 0o666
    with ExitStack() as held:
        held.callback(draft.unlink, missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            held.enter_context(in_use(draft))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """Keep `remove_abandoned` away from a file or folder, until the block or the process ends."""
    with ExitStack() as held:
        _lock(path, held)
        yield


def remove_abandoned(paths: Iterable[Path]) -> None:
    """Delete each unfinished file or folder that no living process has `in_use`."""
    for path in paths:
        with ExitStack() as held, suppress(OSError):
            if _lock(path, held):
                (shutil.rmtree if path.is_dir() else os.remove)(path)


def _lock(path: Path, held: ExitStack) -> bool:
    """False if another has the lock, or if the file system has no locks."""
    if sys.platform == "win32":
        return path.is_file()  # Windows itself refuses to delete a file that is open
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _existing(given: Iterable[object]) -> list[Path]:
    flat = (one for each in given for one in (each if isinstance(each, list | tuple) else [each]))
    paths = (Path(each) for each in flat if isinstance(each, str | os.PathLike))
    return [path for path in paths if path.exists()]


def _refuse_special(path: Path) -> None:
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise BloomlinkError(f"{path} is {kind}. Name a file to write.")
