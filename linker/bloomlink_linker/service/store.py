"""Projects and their parties, as the database has them, and where their files lie."""

import json
import sqlite3
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import RECIPIENT
from bloomlink_common.runtime.outputs import remove_abandoned
from bloomlink_linker.service.state import State, remove

if TYPE_CHECKING:
    from bloomlink_common.study.schema import Study

DRAFT_SUFFIX = ".part"


class Phase(StrEnum):
    WAITING = "waiting"
    LINKING = "linking"
    DONE = "done"
    FAILED = "failed"
    EXPIRED = "expired"


@dataclass(frozen=True)
class Member:
    """A party on a project's roster, with its upload if there is one."""

    name: str
    token_hash: bytes | None
    rows: int
    header: bytes | None
    """Of its latest upload or change."""
    sha256: bytes | None
    """Of its upload for the first run."""


@dataclass(frozen=True)
class Change:
    """A later upload to a standing project."""

    id: int
    party: str
    sha256: bytes


@dataclass(frozen=True)
class Project:
    id: int
    """Never used twice. A deleted project's name may be."""
    name: str
    phase: Phase
    run: int
    """The number of the latest result, or 0."""
    created: float
    expires: float
    failure: str
    """For owners: a fixed sentence."""
    detail: str
    """For the operator."""
    options: dict[str, Any]
    """The linkage options that override the server's."""
    standing: bool
    has_recipient: bool
    recipient_token_hash: bytes | None
    queue: list[Change]
    """The changes that no run has taken yet, oldest first."""
    members: dict[str, Member]
    folder: Path

    @property
    def waiting_for(self) -> list[str]:
        return [name for name, member in self.members.items() if member.sha256 is None]

    @property
    def keeps_filters(self) -> bool:
        return self.phase is not Phase.EXPIRED and (self.standing or not self.run)

    @property
    def upload_folder(self) -> Path:
        return self.folder / "uploads"

    @property
    def uploads(self) -> dict[str, Path]:
        """Each encoded file that is stored for the first run, by party."""
        return {
            name: self.upload_path(name, member.sha256)
            for name, member in self.members.items()
            if member.sha256 and self.keeps_filters and not self.run
        }

    @property
    def changes(self) -> list[tuple[str, Path]]:
        """The party and the encoded file of each queued change."""
        queue = self.queue if self.keeps_filters else []
        return [(change.party, self.upload_path(change.party, change.sha256)) for change in queue]

    @property
    def encoded_files(self) -> list[Path]:
        return [*self.uploads.values(), *(path for _, path in self.changes)]

    def upload_path(self, party: str, sha256: bytes) -> Path:
        return self.upload_folder / f"{party}.{sha256.hex()}.enc"

    def run_folder(self, run: int) -> Path:
        return self.folder / f"run-{run}"

    def is_recipient(self, name: str) -> bool:
        """In a project with no recipient, an ordinary party may be called recipient."""
        return self.has_recipient and name == RECIPIENT

    def token_hash(self, name: str) -> bytes | None:
        """Of a party or the recipient, unless it is revoked."""
        if self.is_recipient(name):
            return self.recipient_token_hash
        return self.members[name].token_hash if name in self.members else None

    def member(self, party: str) -> Member:
        if party not in self.members:
            raise BloomlinkError(
                f"Project {self.name} has no party {party}. "
                f"Its parties are {', '.join(self.members)}."
            )
        return self.members[party]


def select(state: State, condition: str = "1", *values: object) -> list[Project]:
    """The projects that meet an SQL condition on `p`, oldest first, from one snapshot."""
    rows = state.db.execute(
        "SELECT id, p.name, phase, run, created, expires, failure, detail, options, standing, "
        "has_recipient, recipient_token_hash, "
        "(SELECT json_group_array(json_array(c.id, c.party, hex(c.sha256))) FROM changes c "
        "WHERE c.project = p.id AND c.run IS NULL) AS queue, "
        "m.name AS party, token_hash, rows, header, sha256 "
        f"FROM projects p JOIN parties m ON m.project = p.id WHERE {condition} "
        "ORDER BY p.id, m.rowid",
        values,
    )
    rows.row_factory = sqlite3.Row
    projects: dict[int, Project] = {}
    for row in map(dict, rows):
        member = Member(*map(row.pop, ("party", "token_hash", "rows", "header", "sha256")))
        if row["id"] not in projects:
            queued = sorted(json.loads(row["queue"]))
            row["queue"] = [Change(n, party, bytes.fromhex(sha)) for n, party, sha in queued]
            row.update(phase=Phase(row["phase"]), options=json.loads(row["options"]))
            row.update(standing=bool(row["standing"]), has_recipient=bool(row["has_recipient"]))
            projects[row["id"]] = Project(**row, members={}, folder=state.projects / str(row["id"]))
        projects[row["id"]].members[member.name] = member
    return list(projects.values())


def find(state: State, name: str) -> Project | None:
    return next(iter(select(state, "p.name = ?", name)), None)


def reread(state: State, project: Project) -> Project | None:
    """The project as it is now, unless it was deleted."""
    return next(iter(select(state, "p.id = ?", project.id)), None)


def named(state: State, name: str) -> Project:
    if project := find(state, name):
        return project
    raise BloomlinkError(f"There is no project {name}. `linker project list` shows them all.")


def study_source(state: State, project: Project) -> str:
    """The project's study, as TOML."""
    row = state.db.execute("SELECT study FROM projects WHERE id = ?", (project.id,)).fetchone()
    if row is None:
        raise BloomlinkError(f"Project {project.name} was deleted.")
    return str(row[0])


def study_of(state: State, project: Project) -> "Study":
    from bloomlink_common.study_file import parse_study

    return parse_study(study_source(state, project).encode(), f"The study of {project.name}")


def update(state: State, project: Project, **columns: object) -> None:
    changes = ", ".join(f"{column} = ?" for column in columns)
    state.db.execute(f"UPDATE projects SET {changes} WHERE id = ?", (*columns.values(), project.id))


def update_member(state: State, project: Project, party: str, **columns: object) -> None:
    changes = ", ".join(f"{column} = ?" for column in columns)
    state.db.execute(
        f"UPDATE parties SET {changes} WHERE project = ? AND name = ?",
        (*columns.values(), project.id, party),
    )


def sweep(state: State, project: Project) -> None:
    """Delete each file of the project that the database does not refer to.

    In a standing project, also overwrite the records that were withdrawn or replaced.
    """
    with state.transaction() as db:
        # A command that was killed may have left any project's filters behind.
        remove_abandoned(state.scratch.iterdir())
        keys = {str(key) for (key,) in db.execute("SELECT id FROM projects")}
        for path in state.projects.iterdir():
            if path.name not in keys:
                remove(path)
        current = reread(state, project)
        if current is None:
            return
        kept = {current.run_folder(current.run), *current.encoded_files}
        if current.keeps_filters:
            kept |= {current.upload_folder, *current.upload_folder.glob(f"*{DRAFT_SUFFIX}")}
        for path in {*project.folder.glob("*"), *project.upload_folder.glob("*")} - kept:
            remove(path)
        if current.standing and current.run:
            from bloomlink_linker.engines.standing.storage import erase

            erase(current.run_folder(current.run))


def recover(state: State) -> None:
    """Delete all that a killed server left half done. Call it before taking any upload."""
    with state.transaction():
        projects = select(state)
        orphans = set(state.projects.iterdir()) - {project.folder for project in projects}
        drafts = state.projects.glob(f"*/uploads/*{DRAFT_SUFFIX}")
        for path in (*orphans, *drafts, *state.scratch.iterdir()):
            remove(path)
    for project in projects:
        sweep(state, project)
