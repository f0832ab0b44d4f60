"""Writing a file whole or not at all."""

import itertools
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bloomlink_common.errors import BloomlinkError


def refuse_existing(path: Path) -> None:
    """Stop before replacing a file that could not be made again."""
    if path.exists():
        raise BloomlinkError(f"{path} already exists. Choose another name, or pass --force.")


@contextmanager
def written(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the name `path` only if the block succeeds.

    A private file has mode 0600 from its first byte.
    """
    if path.is_dir():
        raise BloomlinkError(f"{path} is a folder. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_replacing(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Stop before writing over one of a command's own inputs."""
    for source, target in itertools.product(inputs, outputs):
        if source.exists() and target.exists() and source.samefile(target):
            raise BloomlinkError(f"Writing {target} would replace an input. Choose another --out.")
