"""Settings for a whole process, which a command may choose but a library may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_REUSED_BYTES = 32 << 20
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def tune_process() -> None:
    """Call this before importing NumPy."""
    # No step here gains from BLAS threads, and starting them costs each command CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Polars would hold on to the memory of a freed table for a second more.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0")
    # Nearly all of a command's objects are its modules', and searching them finds no garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Each block of rows needs the same arrays as the last. Fresh pages cost more than the work.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)


def platform_in_words() -> str:
    return f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
