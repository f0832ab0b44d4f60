"""Tokens: each opens one party's part of one project, and is stored only as a hash."""

import hashlib
import hmac
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import Invite, invite_text
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_linker.service import audit, store
from bloomlink_linker.service.endpoint import Endpoint
from bloomlink_linker.service.state import State


class Unauthenticated(BloomlinkError):
    """The same for every cause, so that it shows nobody which projects exist."""

    def __init__(self) -> None:
        super().__init__(
            "This invite's token opens no such project and party. It may have been revoked, or "
            "the project deleted. Ask the linker's operator for a new invite."
        )


@dataclass(frozen=True)
class Caller:
    project: str
    party: str
    token_hash: bytes = field(repr=False)


def hash_token(token: str) -> bytes:
    """A token is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).digest()


def project_of(state: State, caller: Caller) -> store.Project:
    """The caller's project as it is now, if the token still opens it."""
    project = store.find(state, caller.project)
    if project and hmac.compare_digest(project.token_hash(caller.party) or b"", caller.token_hash):
        return project
    raise Unauthenticated


def invite_path(folder: Path, party: str) -> Path:
    return folder / f"{party}.invite"


@contextmanager
def new_invites(
    endpoint: Endpoint, project: str, parties: Sequence[str], folder: Path, *, force: bool
) -> Iterator[dict[str, bytes]]:
    """Each party's token hash. The invites appear only if the block that stores them succeeds."""
    hashes = {}
    with ExitStack() as stack:
        for party in parties:
            path = invite_path(folder, party)
            Output("an invite").check(path, force=force)
            token = secrets.token_hex(32)
            invite = Invite(endpoint.address, project, party, token, endpoint.trust_root)
            file = stack.enter_context(written(path, private=True))
            file.write(invite_text(invite).encode())
            file.flush()
            hashes[party] = hash_token(token)
        yield hashes


def reissue(
    state: State, endpoint: Endpoint, name: str, party: str, folder: Path, *, force: bool
) -> None:
    """Write a new invite. The party's old token stops working."""
    if not (project := store.named(state, name)).is_recipient(party):
        project.member(party)
    with new_invites(endpoint, name, [party], folder, force=force) as hashes:
        _set_token(state, name, party, hashes[party])


def revoke(state: State, name: str, party: str) -> None:
    _set_token(state, name, party, None)


def _set_token(state: State, name: str, party: str, token_hash: bytes | None) -> None:
    with state.transaction():
        project = store.named(state, name)
        if project.is_recipient(party):
            store.update(state, project, recipient_token_hash=token_hash)
        else:
            store.update_member(state, project, project.member(party).name, token_hash=token_hash)
        audit.record(state, "token_reissued" if token_hash else "token_revoked", name, party=party)
