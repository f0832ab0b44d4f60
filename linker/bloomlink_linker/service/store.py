"""Projects and their parties, as the database has them, and where their files lie."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.state import State, remove

if TYPE_CHECKING:
    from bloomlink_common.study import Study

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
    sha256: bytes | None


@dataclass(frozen=True)
class Project:
    id: int
    """Never used twice, though a name can be."""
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
    members: dict[str, Member]
    folder: Path

    @property
    def waiting_for(self) -> list[str]:
        return [name for name, member in self.members.items() if member.sha256 is None]

    @property
    def keeps_filters(self) -> bool:
        return self.phase not in (Phase.DONE, Phase.EXPIRED)

    @property
    def upload_folder(self) -> Path:
        return self.folder / "uploads"

    @property
    def uploads(self) -> dict[str, Path]:
        """Each stored encoded file, by party."""
        return {
            name: self.upload_path(name, member.sha256)
            for name, member in self.members.items()
            if member.sha256 and self.keeps_filters
        }

    def upload_path(self, party: str, sha256: bytes) -> Path:
        return self.upload_folder / f"{party}.{sha256.hex()}.enc"

    def run_folder(self, run: int) -> Path:
        return self.folder / f"run-{run}"

    def member(self, party: str) -> Member:
        if party not in self.members:
            raise BloomlinkError(
                f"Project {self.name} has no party {party}. "
                f"Its parties are {', '.join(self.members)}."
            )
        return self.members[party]


def select(state: State, condition: str = "1", *values: object) -> list[Project]:
    """The projects that meet an SQL condition on `p`, oldest first, from one snapshot."""
    projects: dict[int, Project] = {}
    for row in state.db.execute(
        "SELECT p.id, p.name, phase, run, created, expires, failure, detail, options, "
        "m.name, token_hash, rows, header, sha256 "
        f"FROM projects p JOIN parties m ON m.project = p.id WHERE {condition} "
        "ORDER BY p.id, m.rowid",
        values,
    ):
        key, name, phase, run, created, expires, failure, detail, options, *member = row
        if key not in projects:
            facts = (run, created, expires, failure, detail, json.loads(options))
            projects[key] = Project(key, name, Phase(phase), *facts, {}, state.projects / str(key))
        projects[key].members[member[0]] = Member(*member)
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
    """Delete each file of the project that the database does not refer to."""
    with state.transaction():
        current = reread(state, project)
        if current is None:
            remove(project.folder)
            return
        kept = {current.run_folder(current.run), *current.uploads.values()}
        if current.keeps_filters:
            kept |= {current.upload_folder, *current.upload_folder.glob(f"*{DRAFT_SUFFIX}")}
        for path in {*project.folder.glob("*"), *project.upload_folder.glob("*")} - kept:
            remove(path)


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
