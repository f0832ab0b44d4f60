"""What all the commands share: groups of options, and one clear message for a failure."""

import functools
import inspect
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.process import tune_process

Value = TypeVar("Value")


def command_group(summary: str, *parts: typer.Typer) -> typer.Typer:
    """A command whose subcommands are those of the parts."""
    app = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for part in parts:
        app.add_typer(part)
    return app


def limit_threads(threads: int | None) -> int | None:
    """Hold Polars to --threads too. It reads the variable once, so call this before any import."""
    if threads:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
    return threads


Threads = Annotated[
    int | None, typer.Option(min=1, callback=limit_threads, help="Default: one for each core.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace existing files.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def option_groups(
    **groups: Callable[..., object],
) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Give a command the options of each group, which is a function whose parameters are options.

    With `@option_groups(read=read_options)`, the command's own parameter `read` gets what
    `read_options` returns.
    """
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable[..., Value]) -> Callable[..., Value]:
        @functools.wraps(command)
        def with_groups(**given: Any) -> Value:
            built = {
                name: group(**{option: given.pop(option) for option in members[name]})
                for name, group in groups.items()
            }
            return command(**given, **built)

        options = [
            option.replace(kind=option.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for option in members.get(name, {name: own}).values()
        ]
        with_groups.__annotations__ = {option.name: option.annotation for option in options}
        vars(with_groups)["__signature__"] = inspect.Signature(options)
        return with_groups

    return decorate


def unwind_on_signals() -> None:
    """Make SIGTERM and SIGHUP end the process as Ctrl-C does, deleting its unfinished files."""

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a repeat must not interrupt the deleting
        sys.exit(128 + number)

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)


def run(app: typer.Typer) -> None:
    """Run a command, and turn each failure that users can mend into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a header may hold what a console cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    tune_process()
    unwind_on_signals()
    try:
        with progress.shown():
            app()
    except BloomlinkError as error:
        sys.exit(f"Error: {error}")
    except FileNotFoundError as error:
        sys.exit(f"Error: {error.filename} does not exist. Check the path.")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(
            f"Error: {where}{error.strerror or error}. "
            "Check the path, its permissions and the free disk space."
        )
    except MemoryError:
        sys.exit("Error: this job needs more memory than the machine has. Use a larger machine.")
