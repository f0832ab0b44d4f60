"""What the three commands share: one clear message for a failure, and progress bars."""

import io
import os
import sys

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.process import tune_process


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


def limit_threads(threads: int | None) -> None:
    """Hold Polars to --threads too. It reads the variable once, so call this before any import."""
    if threads:
        os.environ["POLARS_MAX_THREADS"] = str(threads)


def run(app: typer.Typer) -> None:
    """Run a command, and turn each failure that users can mend into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a header may hold what a console cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    tune_process()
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
