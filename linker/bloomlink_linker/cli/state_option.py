"""How every operator's command names the linker."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.errors import BloomlinkError


def _refuse_windows(folder: Path) -> Path:
    """The service relies on POSIX file locks, signals and synced folders."""
    if sys.platform == "win32":
        raise BloomlinkError(
            "The linker's service needs Linux or macOS. On Windows, link the parties' encoded "
            "files with `linker link`."
        )
    return folder


StateFolder = Annotated[
    Path,
    typer.Option(
        "--state",
        envvar="BLOOMLINK_STATE",
        callback=_refuse_windows,
        help="The linker's state folder.",
    ),
]
