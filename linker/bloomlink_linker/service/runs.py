"""A run's folder: what `linker link` would write, results and report included, and no filter."""

from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service import audit, store
from bloomlink_linker.service.state import State, remove, sync
from bloomlink_linker.service.store import Phase, Project


def publish(state: State, project: Project, folder: Path, event: str, **facts: object) -> bool:
    """Make a folder of synced files the run after `project`'s, unless the project has moved on."""
    run = project.run + 1
    sync(folder)
    with state.transaction():
        current = store.reread(state, project)
        if not current or (current.phase, current.run) != (project.phase, project.run):
            return False
        remove(project.run_folder(run))  # left by a crash between this move and the commit
        folder.rename(project.run_folder(run))
        sync(project.folder)
        store.update(state, project, phase=Phase.DONE, run=run)
        audit.record(state, event, project.name, run=run, **facts)
    store.sweep(state, project)
    return True


def finished(state: State, name: str) -> Project:
    project = store.named(state, name)
    if not project.run:
        raise BloomlinkError(
            f"Project {name} is {project.phase}, and has no result. See `linker project status`."
        )
    return project


def latest(state: State, name: str, file: str) -> bytes:
    """One file of the project's latest run."""
    project = finished(state, name)
    return (project.run_folder(project.run) / file).read_bytes()


def recut(state: State, name: str, threshold: float | None) -> int:
    """Publish the same merges, cut at another height, and return the new run's number."""
    from bloomlink_linker.offline import recut_folder

    project = finished(state, name)
    with state.draft_folder() as folder:
        recut_folder(project.run_folder(project.run), threshold, folder)
        if not publish(state, project, folder, "project_recut", threshold=threshold):
            raise BloomlinkError(f"Project {name} changed during the cut. Try again.")
    return project.run + 1
