"""The folder that a driver shares with its executors, and the failures that tasks hand back."""

import errno
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import in_use, remove_abandoned

Result = TypeVar("Result")

_LASTING = (errno.ENOSPC, errno.EDQUOT, errno.EACCES)
_RANDOM_LETTERS = 8
"""In a name from `mkdtemp`."""


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """A private folder that is deleted after the block. No task can make it again."""
    made = not parent.exists()
    parent.mkdir(parents=True, exist_ok=True)
    prefix = f".spark-{socket.gethostname()}-"  # a lock may not show on another machine
    remove_abandoned(parent.glob(prefix + "?" * _RANDOM_LETTERS))
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
    try:
        with in_use(folder):
            yield folder
    finally:
        # Under another name, it is out of the reach of any task that still runs.
        shutil.rmtree(folder.rename(folder.with_suffix(".done")), ignore_errors=True)
        if made:
            with suppress(OSError):
                parent.rmdir()


def require_shared(path: Path) -> None:
    """On an executor: stop if a path of the driver's is not here too."""
    if not path.exists():
        raise BloomlinkError(
            f"A Spark executor cannot see {path}. Every machine needs it at that path, "
            "and the executors must run as your user."
        )


def attempted(work: Callable[[], Result]) -> Result | Exception:
    """On an executor: run the work, and return an error that a retry would not mend."""
    try:
        return work()
    except BloomlinkError as error:
        return error
    except OSError as error:
        if error.errno in _LASTING:
            return error
        raise


def raised(outcome: Result | Exception) -> Result:
    """On the driver: raise the error that `attempted` returned, or return its result."""
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
