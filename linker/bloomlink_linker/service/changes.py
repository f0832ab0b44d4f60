"""Which uploads a standing project takes after a party's first, and their queue."""

import time
from typing import TYPE_CHECKING

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.state import State
from bloomlink_linker.service.store import Phase, Project

if TYPE_CHECKING:
    from bloomlink_common.formats.encoded_file import UploadHeader

_CLOCK_SKEW_NANOSECONDS = 3_600 * 10**9


def is_change(project: Project, header: "UploadHeader") -> bool:
    """Whether the upload is queued. Before the first run, a whole file replaces the last one."""
    return project.standing and (header.revision.partial or project.phase is not Phase.WAITING)


def was_taken(state: State, project: Project, party: str, sha256: bytes) -> bool:
    query = "SELECT 1 FROM changes WHERE project = ? AND party = ? AND sha256 = ?"
    return bool(state.db.execute(query, (project.id, party, sha256)).fetchone())


def check_kind(project: Project, header: "UploadHeader") -> None:
    if project.standing and not header.HasField("revision"):
        raise BloomlinkError(
            f"Project {project.name} is a standing one, and your study file says standing = false. "
            "Encode again with the study file that all parties agreed on."
        )
    if header.revision.partial and not project.standing:
        raise BloomlinkError(f"Project {project.name} is one-off, so it takes only whole files.")
    if project.standing and header.revision.made > time.time_ns() + _CLOCK_SKEW_NANOSECONDS:
        raise BloomlinkError(
            "This upload is dated in the future, and would block your later ones. "
            "Check your clock and the linker's, and encode again."
        )


def check_lineage(
    project: Project, party: str, header: "UploadHeader", *, start_over: bool
) -> None:
    """Refuse a change that would withdraw everything, double rows, or undo a later one."""
    revision = header.revision
    latest = {
        member.name: header.FromString(member.header).revision
        for member in project.members.values()
        if member.header
    }
    own = latest.pop(party, None)
    if own is None:
        raise BloomlinkError(
            "This is a change, and the linker has no rows of yours. Submit your whole file first."
        )
    if revision.lineage != own.lineage:
        if revision.partial or any(revision.lineage == other.lineage for other in latest.values()):
            raise BloomlinkError(
                f"This upload was encoded against another row map than that of party {party}. "
                "Check the invite, or encode it again with your latest .ids file."
            )
        if not start_over:
            raise BloomlinkError(
                "This file has all-new handles, so it would withdraw every row that you have sent. "
                "Encode it with --previous and your .ids file, or send only new rows with "
                "`owner update`. If the row map is lost, submit with --start-over."
            )
    if revision.made < own.made:
        raise BloomlinkError(
            "This upload is older than your last one, and could undo it. "
            "If you still want it, encode it again."
        )
    if revision.partial and not set(own.checkpoints[-1:]) <= set(revision.checkpoints):
        raise BloomlinkError(
            "This change was encoded against an older row map, which lacks rows that you have "
            "submitted. Run `owner update` again with your latest .ids file. If that is lost, "
            "encode your whole table with --previous and the one that you have."
        )


def enqueue(state: State, project: Project, party: str, sha256: bytes) -> None:
    state.db.execute(
        "INSERT INTO changes (project, party, sha256) VALUES (?, ?, ?)", (project.id, party, sha256)
    )


def forget_queued(state: State, project: Project, party: str) -> None:
    state.db.execute(
        "DELETE FROM changes WHERE project = ? AND party = ? AND run IS NULL", (project.id, party)
    )


def mark_linked(state: State, project: Project, run: int) -> None:
    """Record that this run took the changes in `project.queue`."""
    state.db.executemany(
        "UPDATE changes SET run = ? WHERE id = ?", [(run, change.id) for change in project.queue]
    )
