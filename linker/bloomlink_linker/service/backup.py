"""A state folder as one ZIP file, taken while the server runs."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_linker.service import audit, run_numbers, store
from bloomlink_linker.service.state import DATABASE, State, remove, sync

_MARK = b"Bloomlink backup 1"
_ATTEMPTS = 5


def back_up(state: State, out: Path, *, force: bool = False) -> list[str]:
    """Write the backup, and return the projects whose filters are in it."""
    Output("a backup").check(out, force=force)
    if out.resolve().is_relative_to(state.folder.resolve()):
        raise BloomlinkError(f"{out} is inside the state folder. Keep the backup elsewhere.")
    for _ in range(_ATTEMPTS):
        with state.draft_folder() as folder:
            files, projects = _snapshot(state, folder / DATABASE)
            try:
                with written(out, private=True) as file, zipfile.ZipFile(file, "w") as archive:
                    archive.comment = _MARK
                    archive.write(folder / DATABASE, DATABASE)
                    for path in files:
                        archive.write(path, path.relative_to(state.folder))
                    _check_unerased(state, projects)
            except FileNotFoundError:
                continue  # a project finished a run meanwhile, and deleted some files
        audit.note(state, "backup_taken")
        return [
            project.name
            for project in projects
            if project.keeps_filters and (project.run or project.uploads)
        ]
    raise BloomlinkError(
        "Files kept disappearing during the backup. Try again when the linker is less busy."
    )


def restore(backup: Path, folder: Path) -> None:
    """Fill an empty state folder. The database goes in last, so half a restore cannot be served."""
    draft = folder / "restoring"
    unfinished = {draft} if (draft / DATABASE).exists() else set()
    if {*folder.glob("*")} - unfinished - {folder / "lost+found"}:
        raise BloomlinkError(f"{folder} is not empty. Restore into a new or empty folder.")
    made = not folder.exists()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    remove(draft)  # of a restore that was killed
    try:
        _extract(backup, draft)
        restored = State(draft)  # refuses a version that it does not know
        with closing(restored.db):
            run_numbers.skip_lost_runs(restored)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == DATABASE):
            path.rename(folder / path.name)
        sync(folder)
    except BaseException:
        remove(folder if made else draft)
        raise
    remove(draft)
    audit.note(State(folder), "backup_restored")


def _snapshot(state: State, database: Path) -> tuple[list[Path], list[store.Project]]:
    """Copy the database, and list the files that the copy refers to."""
    with (
        state.transaction(),
        closing(sqlite3.connect(state.folder / DATABASE)) as source,
        closing(sqlite3.connect(database)) as copy,
    ):
        source.backup(copy)
        projects = store.select(state)
        files = list(state.tls.glob("*.pem"))
        for project in projects:
            files += project.encoded_files
            files += filter(Path.is_file, project.run_folder(project.run).rglob("*"))
    return files, projects


def _check_unerased(state: State, projects: list[store.Project]) -> None:
    """Fail the attempt if a standing project had a new run, which erases rows in shared files."""
    for project in projects:
        current = store.reread(state, project) if project.standing else None
        if current and current.run != project.run:
            raise FileNotFoundError


def _extract(backup: Path, folder: Path) -> None:
    refusal = BloomlinkError(
        f"{backup} is damaged, or is not a backup that this release can read. "
        "Use a complete file from `linker backup`."
    )
    try:
        with zipfile.ZipFile(backup) as archive:
            if archive.comment != _MARK:
                raise refusal
            archive.extractall(folder)
    except (zipfile.BadZipFile, EOFError, NotImplementedError):
        raise refusal from None
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
        sync(path)
