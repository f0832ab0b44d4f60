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

from bloomlink_common.engines import Engine
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.options import Method, Options, Search
from bloomlink_linker.service.state import is_disk_full


class Exit(IntEnum):
    DONE = 0
    FAULT = 1
    REFUSED = 3
    DISK_FULL = 4
    NO_MEMORY = 5


@dataclass(frozen=True)
class Order:
    """All that the job needs, sent as one line on its standard input."""

    study: str
    uploads: dict[str, str]
    options: dict[str, Any]
    run: int
    folder: str

    def line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"


def _link(order: Order) -> None:
    from bloomlink_common.study_file import parse_study
    from bloomlink_linker.offline import link_uploads

    kinds = {"search": Search, "method": Method, "engine": Engine}
    named = {name: kind(order.options[name]) for name, kind in kinds.items()}
    study = parse_study(order.study.encode(), "The project's study")
    paths = {party: Path(path) for party, path in order.uploads.items()}
    link_uploads(paths, study, Path(order.folder), Options(**{**order.options, **named}), order.run)


def _outcome(order: Order) -> tuple[Exit, str]:
    try:
        _link(order)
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
    order = Order(**json.loads(sys.stdin.readline()))
    threading.Thread(target=_exit_with_server, daemon=True).start()
    status, detail = _outcome(order)
    print(detail, end="", flush=True)
    os._exit(status)  # every file is synced, and freeing gigabytes in order takes time


if __name__ == "__main__":
    main()
