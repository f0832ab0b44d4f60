"""Progress bars and remarks on the work. They are silent unless a command turns them on."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_displays: list["Progress"] = []
_in_command = Event()


def say(text: str) -> None:
    """Print a line for the user of a command. A Python call prints nothing."""
    if _in_command.is_set():
        print(text, flush=True)


def warn(text: str) -> None:
    """A command prints the warning, and a Python call raises it as a Python warning."""
    if _in_command.is_set():
        say(f"Warning: {text}")
    else:
        warnings.warn(text, stacklevel=3)


@contextmanager
def shown() -> Iterator[None]:
    """Print remarks, and draw the block's bars on standard error if that is a terminal."""
    _in_command.set()
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    _displays.append(display)
    try:
        yield
    finally:
        _displays.pop().stop()


@contextmanager
def bar(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar during the block, which gets a function that advances it."""
    if not _displays:
        yield lambda _steps: None
        return
    display = _displays[-1]
    task = display.add_task(description, total=total)
    display.start()
    try:
        yield lambda steps: display.advance(task, steps)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
