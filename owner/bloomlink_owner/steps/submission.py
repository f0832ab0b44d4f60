"""Sending an upload to the linker, and asking how the project stands."""

from pathlib import Path

from bloomlink_common.channel import Route
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import File
from bloomlink_common.transport.client import Client
from bloomlink_common.transport.status import Status, describe


def submit(
    encoded: File, invite: File, *, start_over: bool = False, route: Route | None = None
) -> int:
    """Send an encoded file or a change to the linker, and return its number of rows."""
    client = Client(load_invite(Path(invite)), route)
    receipt = client.submit(Path(encoded), start_over=start_over)
    verb = "already had these" if receipt.repeated else "stored"
    progress.say(f"The linker {verb} {receipt.rows:,} rows for party {client.invite.party}.")
    progress.say(describe(client.invite.project, receipt.status))
    return receipt.rows


def status(invite: File, *, route: Route | None = None) -> Status:
    """Where the project stands, without waiting."""
    client = Client(load_invite(Path(invite)), route)
    return Status.of(client.invite, client.status())
