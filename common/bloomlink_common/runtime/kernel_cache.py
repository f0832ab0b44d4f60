"""Keeping a kernel's machine code on disk, for as long as its source stays the same."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^(?:from (\S+) import (\([^)]*|.*)|import (\S+))", re.MULTILINE)
_DIGEST_DIGITS = 16


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the compiler's libraries, SciPy among them.

    It uses Numba's internals, so pyproject.toml allows only the releases that it was tested on.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def disk_cache(function: Callable[..., Any]) -> Any:
    """Numba's cache for a function, or none where no folder can be written.

    Numba notices a change only in the function's own file, but compiles in functions and constants
    from others. It names the cache after the function, so the name gains a digest of those files.
    """
    name = function.__qualname__
    function.__qualname__ += f"-{_source_digest(function.__module__)}"
    try:
        return _QuickCache(function)
    except RuntimeError:
        _warn_uncached()
        return caching.NullCache()
    finally:
        function.__qualname__ = name


@cache
def _source_digest(module: str) -> str:
    """Of a module, and of all that it imports from Bloomlink, directly or not."""
    own = ("bloomlink", module.partition(".")[0])
    found, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in found and name.startswith(own):
            found[name], imported = _digest_and_imports(name)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(found.values()))).hexdigest()[:_DIGEST_DIGITS]


@cache
def _digest_and_imports(module: str) -> tuple[bytes, list[str]]:
    """A module's SHA-256, and each name in its top-level imports that could be a module's."""
    package, *parts = module.split(".")
    top = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    stem = top.parent.joinpath(*parts)
    files = [stem / "__init__.py", stem.with_suffix(".py")] if parts else [top]
    source = b"".join(path.read_bytes() for path in files if path.is_file())
    imported = []
    for origin, names, plain in _IMPORT.findall(source):
        imported += [plain or origin, *(origin + b"." + n for n in re.findall(rb"\w+", names))]
    return hashlib.sha256(source).digest(), [name.decode() for name in imported]


@cache
def _warn_uncached() -> None:
    logging.getLogger(__name__).warning(
        "Warning: there is no folder for compiled code, so every run compiles it again. "
        "Set NUMBA_CACHE_DIR to a folder that only you can write."
    )
