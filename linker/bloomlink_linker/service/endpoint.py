"""Where the server listens, and what invites say about it. The server records it at each start."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import ADDRESS
from bloomlink_linker.service.state import State

ANY_HOST = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
"""Each host that means every interface, and its loopback address."""

_START_SECONDS = 5


@dataclass(frozen=True)
class Endpoint:
    listen: str
    address: str
    trust_root: str


def split_address(address: str, option: str = "An address") -> tuple[str, int]:
    match = ADDRESS.fullmatch(address)
    if not match or int(match["port"]) > 65_535:
        raise BloomlinkError(f"{option} takes the form HOST:PORT, such as 127.0.0.1:7443.")
    return match["host"], int(match["port"])


def save_endpoint(state: State, endpoint: Endpoint) -> None:
    state.db.execute(
        "REPLACE INTO settings VALUES ('endpoint', ?)", (json.dumps(asdict(endpoint)),)
    )


def load_endpoint(state: State) -> Endpoint | None:
    row = state.db.execute("SELECT value FROM settings WHERE name = 'endpoint'").fetchone()
    return Endpoint(**json.loads(row[0])) if row else None


def await_endpoint(folder: Path) -> tuple[State, Endpoint]:
    """Open a served state. A script may have started its server only a moment ago."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            state = State(folder)
            if endpoint := load_endpoint(state):
                return state, endpoint
            raise BloomlinkError(f"No linker has served {folder} yet. Start `linker serve` first.")
        except BloomlinkError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)
