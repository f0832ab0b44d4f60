"""JSON logs and Prometheus metrics. Metrics name no project and no party."""

import json
import logging
import sys
import traceback
from collections.abc import Callable
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram, start_http_server

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.endpoint import split_address
from bloomlink_linker.service.state import State
from bloomlink_linker.service.store import Phase

CALLS = Counter("bloomlink_calls", "Calls, by method and status.", ["method", "code"])
ROWS = Counter("bloomlink_uploaded_rows", "Rows in accepted uploads.")
JOBS = Histogram(
    "bloomlink_job_seconds",
    "Linkage jobs, by outcome.",
    ["outcome"],
    buckets=(1, 10, 60, 600, 3_600, 6 * 3_600),
)
_PROJECTS = Gauge("bloomlink_projects", "Projects, by phase.", ["phase"])
_STREAMS = Gauge("bloomlink_open_streams", "Calls in progress.")
_FREE = Gauge("bloomlink_free_disk_bytes", "Space left for the state folder.")
_EXPIRY = Gauge("bloomlink_certificate_expiry_timestamp_seconds", "When the certificate ends.")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": str(record.msg),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's text could quote what a client sent. Its type and place cannot.
            entry["exception"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            entry["at"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(entry)


def log_json() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.INFO, handlers=[handler])


def serve_metrics(
    address: str, state: State, streams: Callable[[], float], expiry: Callable[[], float]
) -> str:
    """Answer scrapes over plain HTTP, and return the address."""

    def counter(phase: Phase) -> Callable[[], float]:
        query = "SELECT count(*) FROM projects WHERE phase = ?"
        return lambda: float(state.db.execute(query, (phase,)).fetchone()[0])

    for phase in Phase:
        _PROJECTS.labels(phase).set_function(counter(phase))
    _STREAMS.set_function(streams)
    _FREE.set_function(state.free_bytes)
    _EXPIRY.set_function(expiry)
    host, port = split_address(address, "--metrics")
    try:
        server, _ = start_http_server(port, host.strip("[]"))
    except OSError as error:
        raise BloomlinkError(
            f"Cannot serve metrics on {address}: {error.strerror}. Choose another --metrics."
        ) from None
    return f"{host}:{server.server_port}"
