"""Naming parties after their files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError

Place = TypeVar("Place", bound=Path | str)


def by_party(
    paths: Sequence[Place], name: Callable[[Place], str] = lambda path: Path(path).stem
) -> dict[str, Place]:
    """Each file under its name without the ending, which also names the party's outputs."""
    if len(paths) > limits.MAX_PARTIES:
        raise BloomlinkError(f"A linkage takes at most {limits.MAX_PARTIES} files. Join some.")
    seen: dict[str, Place] = {}
    for path in paths:
        if earlier := seen.get(name(path).casefold()):
            raise BloomlinkError(
                f"{earlier} and {path} would both be party {name(path)}. "
                "Give each file once, under a name of its own."
            )
        seen[name(path).casefold()] = path
    return {name(path): path for path in paths}
