"""One linkage, as a process that the server starts.

It never opens the database and writes only to a folder of its own, which the server publishes. So
it cannot harm a restarted server, and it exits as soon as its own server is gone.
"""

import json
import os
import sys
import threading
import traceback
from dataclasses import asdict, dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_common.runtime.process import tune_process
from bloomlink_linker.options import Options
from bloomlink_linker.service.state import is_disk_full

AHEAD = "--ahead"
"""The argument of a spare job, which loads its code while it waits for a request."""


class Exit(IntEnum):
    DONE = 0
    FAULT = 1
    REFUSED = 3
    DISK_FULL = 4
    NO_MEMORY = 5


@dataclass(frozen=True)
class Request:
    """All that the job needs, sent as one line on its standard input."""

    study: str
    uploads: dict[str, str]
    options: dict[str, Any]
    run: int
    folder: str
    standing: bool
    last: str | None
    """The folder of the run before, which a standing project goes on from."""
    changes: list[tuple[str, str]]

    def line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"


def _link(request: Request) -> None:
    from bloomlink_common.study_file import parse_study
    from bloomlink_linker.engines.embedded.files import link_uploads

    options, folder = Options.of(request.options), Path(request.folder)
    study = parse_study(request.study.encode(), "The project's study")
    paths = {party: Path(path) for party, path in request.uploads.items()}
    if options.engine is Engine.SPARK:
        check_engine(options.engine, options.master)
        from bloomlink_linker.engines.spark import link_on_spark

        link_on_spark(None, paths, study, folder, options, run=request.run)
        return
    if not request.standing:
        link_uploads(paths, study, folder, options, request.run)
        return

    from bloomlink_linker.engines.standing.engine import first_run, next_run

    changes = [(party, Path(path)) for party, path in request.changes]
    if request.last:
        next_run(Path(request.last), changes, study, options.threads, folder, request.run)
    else:
        first_run(paths, changes, study, options, folder, request.run)


def _outcome(request: Request) -> tuple[Exit, str]:
    try:
        _link(request)
    except BloomlinkError as error:
        return Exit.REFUSED, str(error)
    except MemoryError:
        return Exit.NO_MEMORY, ""
    except Exception as error:
        if is_disk_full(error):
            return Exit.DISK_FULL, ""
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Exit.FAULT, f"{type(error).__name__} at {place.filename}:{place.lineno}"
    return Exit.DONE, ""


def _exit_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the server's end of the pipe closes
    os._exit(Exit.FAULT)


def main() -> None:
    tune_process()
    if AHEAD in sys.argv:
        from bloomlink_common import study_file  # noqa: F401
        from bloomlink_linker.engines.standing.engine import warm_up

        warm_up()
    if not (line := sys.stdin.readline()):
        return
    request = Request(**json.loads(line))
    threading.Thread(target=_exit_with_server, daemon=True).start()
    status, detail = _outcome(request)
    print(detail, end="", flush=True)
    os._exit(status)  # every file is synced, and freeing gigabytes in order takes time


if __name__ == "__main__":
    main()
