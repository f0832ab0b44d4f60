"""Progress bars on long work. They are silent unless a command turns them on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_displays: list["Progress"] = []


@contextmanager
def shown() -> Iterator[None]:
    """Draw the bars of everything in the block on standard error, if that is a terminal."""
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
