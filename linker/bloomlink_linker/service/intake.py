"""Taking one party's upload. It counts only once it is whole, valid, and on the disk."""

import errno
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from bloomlink_common.encoded_file import Upload, UploadHeader
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.frames import HANDLE_BYTES, UPLOAD
from bloomlink_common.v1.streams_pb2 import UploadFrame
from bloomlink_linker.agreement import check_agreement, check_distinct
from bloomlink_linker.service import audit, store, tokens
from bloomlink_linker.service.state import State, sync
from bloomlink_linker.service.store import Phase, Project
from bloomlink_linker.service.tokens import Caller

_SOURCE = "This upload"


class WrongPhase(BloomlinkError):
    """The call is well formed, but comes too early or too late."""


def receive(state: State, caller: Caller, frames: Iterable[UploadFrame], max_rows: int) -> bool:
    """Store the upload. False if the linker had this very upload already."""
    upload = Upload(frames, _SOURCE)
    project = tokens.project_of(state, caller)
    _check_header(state, project, caller.party, upload.header)
    if project.phase is not Phase.WAITING:
        for _ in upload.batches():  # read only to learn whether it is a repeat
            pass
        return _is_new(project, caller.party, upload)
    _check_size(state, upload.header, max_rows)
    project.upload_folder.mkdir(parents=True, exist_ok=True)
    draft = project.upload_folder / f"{secrets.token_hex(8)}{store.DRAFT_SUFFIX}"
    try:
        with draft.open("xb") as file:
            UPLOAD.write(file, upload.frames())
            file.flush()
            os.fsync(file.fileno())
        return _commit(state, caller, upload, draft)
    finally:
        draft.unlink(missing_ok=True)
        store.sweep(state, project)


def _commit(state: State, caller: Caller, upload: Upload, draft: Path) -> bool:
    party, header = caller.party, upload.header
    with state.transaction():
        project = tokens.project_of(state, caller)  # much can change during a long upload
        if not _is_new(project, party, upload):
            return False
        _check_header(state, project, party, header)
        others = {f"party {m.name}": m.sha256 for m in project.members.values() if m.sha256}
        check_distinct(_SOURCE, upload.sha256, others)
        draft.replace(project.upload_path(party, upload.sha256))
        for folder in (project.upload_folder, project.folder, state.projects):
            sync(folder)
        facts = {"rows": header.rows, "header": header.SerializeToString(), "sha256": upload.sha256}
        store.update_member(state, project, party, **facts)
        if set(project.waiting_for) <= {party}:
            store.update(state, project, phase=Phase.LINKING)
        event = "upload_replaced" if project.members[party].sha256 else "upload_accepted"
        audit.record(
            state, event, project.name, party=party, rows=header.rows, sha256=upload.sha256.hex()
        )
    return True


def _is_new(project: Project, party: str, upload: Upload) -> bool:
    if project.phase is not Phase.EXPIRED and project.members[party].sha256 == upload.sha256:
        return False
    if project.phase is not Phase.WAITING:
        raise _too_late(project)
    return True


def _check_header(state: State, project: Project, party: str, header: UploadHeader) -> None:
    headers = {
        member.name: UploadHeader.FromString(member.header)
        for member in project.members.values()
        if member.header
    }
    own = headers.pop(party, None)
    if project.phase is Phase.EXPIRED or (project.phase is not Phase.WAITING and own != header):
        raise _too_late(project)
    others = {f"party {name}": other for name, other in headers.items()}
    check_agreement(_SOURCE, header, store.study_of(state, project), others)


def _check_size(state: State, header: UploadHeader, max_rows: int) -> None:
    if header.rows > max_rows:
        raise BloomlinkError(
            f"{_SOURCE} has {header.rows:,} rows, and this linker takes at most {max_rows:,}. "
            "Ask its operator to raise --max-rows."
        )
    if header.rows * (HANDLE_BYTES + 8 * header.width) > state.free_bytes():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _too_late(project: Project) -> WrongPhase:
    cause = (
        "has expired, and its uploads were deleted"
        if project.phase is Phase.EXPIRED
        else "has started linking with another upload of yours, which can no longer be replaced"
    )
    return WrongPhase(f"Project {project.name} {cause}. Ask the operator for a new project.")
