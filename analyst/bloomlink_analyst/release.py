"""Getting the linker's release, from its server or from a file."""

from pathlib import Path
from typing import TYPE_CHECKING

from bloomlink_analyst.keys import AnalystKey
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import RELEASE
from bloomlink_common.formats.invite import NOT_THE_RECIPIENT, RECIPIENT, load_invite
from bloomlink_common.formats.release import Release, open_release

if TYPE_CHECKING:
    from bloomlink_common.channel import Route


def load_release(path: Path, key: AnalystKey) -> Release:
    with path.open("rb") as file:
        return open_release(RELEASE.read(file, str(path)), key.opener, str(path))


def fetch_release(
    path: Path, key: AnalystKey, route: "Route | None", timeout: float | None
) -> Release:
    """Wait for the project of the invite at `path` to link all that was submitted so far."""
    from bloomlink_common.transport.client import Client
    from bloomlink_common.transport.status import await_run

    invite = load_invite(path)
    if invite.party != RECIPIENT:
        raise BloomlinkError(f"{path}: {NOT_THE_RECIPIENT}")
    client = Client(invite, route, timeout=timeout)
    await_run(client, client.status())
    return open_release(client.release(), key.opener, "The linker's result")
