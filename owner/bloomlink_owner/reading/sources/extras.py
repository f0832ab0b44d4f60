"""The libraries of the extra `readers`."""

from importlib import import_module
from typing import Any

from bloomlink_common.errors import BloomlinkError


def library(module: str, source: object) -> Any:
    """The module, or a message that says what to install in order to read the source."""
    try:
        return import_module(module)
    except ImportError:
        raise BloomlinkError(
            f"Reading {source} needs {module.partition('.')[0]}, which comes with the extra "
            "`readers`. In Bloomlink's folder, run: pip install '.[readers]'. "
            "With no network, ask for a bundle that was made with EXTRA=readers."
        ) from None
