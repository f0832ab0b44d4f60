"""How every operator's command names the linker."""

from pathlib import Path
from typing import Annotated

import typer

StateFolder = Annotated[
    Path, typer.Option("--state", envvar="BLOOMLINK_STATE", help="The linker's state folder.")
]
