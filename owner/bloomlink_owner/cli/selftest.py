"""`owner selftest`."""

import typer

from bloomlink_common import __version__
from bloomlink_common.errors import BloomlinkError

app = typer.Typer()


@app.command()
def selftest() -> None:
    """Check that this machine encodes as every other does. It uses no data and no network."""
    from bloomlink_common.runtime.process import platform_in_words

    print(f"Bloomlink {__version__}, {platform_in_words()}", flush=True)
    try:
        from bloomlink_owner.check.machine import check_machine

        for line in check_machine():
            print(f"ok  {line}", flush=True)
    except ImportError as error:
        raise BloomlinkError(
            f"A library does not load ({error}). Install the bundle for this platform and this "
            "version of Python, into a new environment."
        ) from None
    print("This machine can take part in a linkage.")
