"""Who did what, and when. An entry commits with its change, and holds no filter or token."""

import json
import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from bloomlink_linker.service.state import State

log = logging.getLogger("bloomlink")


def record(state: State, event: str, project: str | None = None, **facts: object) -> None:
    """Add an entry, as part of the thread's open transaction."""
    facts = {"project": project, **facts} if project else facts
    entry = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **facts}
    state.db.execute(
        "INSERT INTO audit (project, entry) VALUES (?, ?)", (project, json.dumps(entry))
    )
    log.info(event, extra={"facts": facts})


def note(state: State, event: str, project: str | None = None, **facts: object) -> None:
    """Add an entry for something that changes no state, and goes ahead even on a full disk."""
    try:
        with state.transaction():
            record(state, event, project, **facts)
    except OSError:
        log.error("audit_unwritten", extra={"facts": {"of": event, "project": project, **facts}})


def entries(state: State, project: str | None = None) -> Iterator[str]:
    """JSON lines, oldest first."""
    query = "SELECT entry FROM audit WHERE ?1 IS NULL OR project = ?1 ORDER BY id"
    return (entry for (entry,) in state.db.execute(query, (project,)))
