"""Taking one party's upload. It is committed only once it is whole, valid, and on the disk."""

import errno
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Upload, UploadHeader
from bloomlink_common.formats.frames import HANDLE_BYTES, UPLOAD
from bloomlink_common.v1.streams_pb2 import UploadFrame
from bloomlink_linker.records.compatibility import check_agreement, check_distinct
from bloomlink_linker.service import audit, changes, store, tokens
from bloomlink_linker.service.state import State, sync
from bloomlink_linker.service.store import Phase, Project
from bloomlink_linker.service.tokens import Caller

_SOURCE = "This upload"


class WrongPhase(BloomlinkError):
    """The call is well formed, but comes too early or too late."""


def receive(
    state: State,
    caller: Caller,
    frames: Iterable[UploadFrame],
    max_rows: int,
    *,
    start_over: bool = False,
) -> tuple[bool, int]:
    """Store the upload. Say whether it is new to the linker, and how many rows it has."""
    upload = Upload(frames, _SOURCE)
    project = tokens.project_of(state, caller)
    _check_header(state, project, caller.party, upload.header)
    if project.phase is not Phase.WAITING and not project.standing:
        for _ in upload.batches():  # read only to learn whether it is a repeat
            pass
        return _is_new(state, project, caller.party, upload), upload.header.rows
    _check_size(state, project.members[caller.party].rows, upload.header, max_rows)
    project.upload_folder.mkdir(parents=True, exist_ok=True)
    draft = project.upload_folder / f"{secrets.token_hex(8)}{store.DRAFT_SUFFIX}"
    try:
        with draft.open("xb") as file:
            UPLOAD.write(file, upload.frames())
            file.flush()
            os.fsync(file.fileno())
        return _commit(state, caller, upload, draft, start_over), upload.header.rows
    finally:
        draft.unlink(missing_ok=True)
        store.sweep(state, project)


def _commit(state: State, caller: Caller, upload: Upload, draft: Path, start_over: bool) -> bool:
    party, header = caller.party, upload.header
    with state.transaction():
        project = tokens.project_of(state, caller)  # much can change during a long upload
        if not _is_new(state, project, party, upload):
            return False
        _check_header(state, project, party, header)
        others = {f"party {m.name}": m.sha256 for m in project.members.values() if m.sha256}
        check_distinct(_SOURCE, upload.sha256, others)
        if is_change := changes.is_change(project, header):
            changes.check_lineage(project, party, header, start_over=start_over)
        draft.replace(project.upload_path(party, upload.sha256))
        for folder in (project.upload_folder, project.folder, state.projects):
            sync(folder)
        store.update_member(state, project, party, header=header.SerializeToString())
        event = (_record_change if is_change else _record_upload)(state, project, party, upload)
        audit.record(
            state, event, project.name, party=party, rows=header.rows, sha256=upload.sha256.hex()
        )
    return True


def _record_upload(state: State, project: Project, party: str, upload: Upload) -> str:
    store.update_member(state, project, party, rows=upload.header.rows, sha256=upload.sha256)
    changes.forget_queued(state, project, party)
    if set(project.waiting_for) <= {party}:
        store.update(state, project, phase=Phase.LINKING)
    return "upload_replaced" if project.members[party].sha256 else "upload_accepted"


def _record_change(state: State, project: Project, party: str, upload: Upload) -> str:
    changes.enqueue(state, project, party, upload.sha256)
    if project.phase is Phase.DONE:
        store.update(state, project, phase=Phase.LINKING)
    return "change_accepted"


def _is_new(state: State, project: Project, party: str, upload: Upload) -> bool:
    if project.phase is Phase.EXPIRED:
        raise _too_late(project)
    first = project.members[party].sha256 == upload.sha256
    if first or changes.was_taken(state, project, party, upload.sha256):
        return False
    if project.phase is not Phase.WAITING and not project.standing:
        raise _too_late(project)
    return True


def _check_header(state: State, project: Project, party: str, header: UploadHeader) -> None:
    headers = {
        member.name: UploadHeader.FromString(member.header)
        for member in project.members.values()
        if member.header
    }
    own = headers.pop(party, None)
    changes.check_kind(project, header)
    closed = project.phase is not Phase.WAITING and not project.standing
    if project.phase is Phase.EXPIRED or (closed and own != header):
        raise _too_late(project)
    others = {f"party {name}": other for name, other in headers.items()}
    if own and changes.is_change(project, header):
        others["your earlier uploads"] = own
    check_agreement(_SOURCE, header, store.study_of(state, project), others)


def _check_size(state: State, held: int, header: UploadHeader, max_rows: int) -> None:
    revision = header.revision
    rows = max(header.rows, revision.partial * (held + header.rows - 2 * revision.withdrawn))
    if rows > max_rows:
        verb = "could bring you to" if revision.partial else "has"
        raise BloomlinkError(
            f"{_SOURCE} {verb} {rows:,} rows, and this linker takes at most {max_rows:,}. "
            "Ask its operator to raise --max-rows."
        )
    if (header.rows + header.variants) * (HANDLE_BYTES + 8 * header.width) > state.free_bytes():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _too_late(project: Project) -> WrongPhase:
    cause = (
        "has expired, and its uploads were deleted"
        if project.phase is Phase.EXPIRED
        else "has started linking with another upload of yours, which can no longer be replaced"
    )
    return WrongPhase(f"Project {project.name} {cause}. Ask the operator for a new project.")
