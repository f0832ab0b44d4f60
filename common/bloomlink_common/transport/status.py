"""Waiting for a project's result, and saying what it waits for."""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import NO_RESULT_FOR_OWNERS, Invite
from bloomlink_common.runtime import progress
from bloomlink_common.transport.client import Client, printable
from bloomlink_common.v1 import linker_pb2 as wire

if TYPE_CHECKING:
    from bloomlink_common.formats.result_file import Result

_POLL_SECONDS = 5


@dataclass(frozen=True)
class Status:
    """Where a project stands, as one party sees it."""

    party: str
    phase: str
    """waiting, linking, done, failed or expired."""
    waiting_for: tuple[str, ...]
    rows: int
    """The party's own."""
    run: int
    """Of the latest result, or 0."""
    in_words: str

    @staticmethod
    def of(invite: Invite, status: wire.ProjectStatus) -> "Status":
        names = {number: name for name, number in wire.Phase.items()}
        phase = names.get(status.phase, "unknown").removeprefix("PHASE_").lower()
        facts = (tuple(status.waiting_for), status.rows, status.run)
        return Status(invite.party, phase, *facts, describe(invite.project, status))


def describe(project: str, status: wire.ProjectStatus) -> str:
    """One sentence or two on where the project stands."""
    expires = f"{datetime.fromtimestamp(status.expires, UTC):%Y-%m-%d %H:%M} UTC"
    until = "" if status.run else f" until {expires}"
    sentences = {
        wire.PHASE_WAITING: f"is waiting for {', '.join(status.waiting_for)}, until {expires}.",
        wire.PHASE_LINKING: f"is linking the changes since run {status.run}."
        if status.run
        else "has every upload, and is linking.",
        wire.PHASE_DONE: f"is done: the result of run {status.run} is ready"
        + (" for the analyst." if status.has_recipient else "."),
        wire.PHASE_FAILED: f"failed. {status.failure} Your upload is kept{until}: "
        "ask the operator to retry.",
        wire.PHASE_EXPIRED: "expired before it was complete, and its uploads were deleted. "
        "Ask the operator for a new project.",
    }
    unknown = "is in a phase that this release does not know."
    return printable(f"Project {project} {sentences.get(status.phase, unknown)}")


def await_result(client: Client, since: int = 0) -> "Result":
    """The party's result, once there is one."""
    status = client.status()
    if status.has_recipient:
        raise BloomlinkError(NO_RESULT_FOR_OWNERS)
    await_run(client, status)
    return client.result(since)


def await_run(client: Client, status: wire.ProjectStatus) -> None:
    """Wait for a run that has every upload so far, and print each new status meanwhile."""
    told = None
    # A busy standing project may never be done, but the second new run has every upload so far.
    seen = {status.run}
    while status.phase != wire.PHASE_DONE and len(seen) <= 2:
        sentence = describe(client.invite.project, status)
        if status.phase not in (wire.PHASE_WAITING, wire.PHASE_LINKING):
            raise BloomlinkError(sentence)
        if client.invite.party in status.waiting_for:
            sentence += " You have not run `owner submit` yet."
        if not client.seconds_left:
            raise BloomlinkError(f"Timed out. {sentence} Try again later.")
        if sentence != told:
            print(told := sentence, file=sys.stderr)
        with progress.bar("Waiting for the result"):
            status = client.status(_POLL_SECONDS)
        seen.add(status.run)
