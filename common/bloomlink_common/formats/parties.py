"""Naming parties after their files."""

from collections.abc import Sequence
from pathlib import Path

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError


def by_party(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file under its name without the ending, which also names the party's outputs."""
    if len(paths) > limits.MAX_PARTIES:
        raise BloomlinkError(f"A linkage takes at most {limits.MAX_PARTIES} files. Join some.")
    seen: dict[str, Path] = {}
    for path in paths:
        if earlier := seen.get(path.stem.casefold()):
            raise BloomlinkError(
                f"{earlier} and {path} would both be party {path.stem}. "
                "Give each file once, under a name of its own."
            )
        seen[path.stem.casefold()] = path
    return {path.stem: path for path in paths}
