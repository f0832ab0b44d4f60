"""Publishing, reading and recutting a project's latest run."""

from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service import audit, changes, run_numbers, store
from bloomlink_linker.service.state import State, remove, sync
from bloomlink_linker.service.store import Phase, Project


def publish(state: State, project: Project, folder: Path, event: str, **facts: object) -> bool:
    """Make the folder the project's next run. False if the project has changed meanwhile."""
    run = run_numbers.next_run(state, project)
    sync(folder)
    with state.transaction():
        current = store.reread(state, project)
        if not current or not _follows(current, project):
            return False
        remove(project.run_folder(run))  # left by a crash between this move and the commit
        folder.rename(project.run_folder(run))
        sync(project.folder)
        phase = Phase.DONE if current.queue == project.queue else Phase.LINKING
        store.update(state, project, phase=phase, run=run)
        if project.standing:
            _record_standing(state, project, run)
        audit.record(state, event, project.name, run=run, **facts)
    store.sweep(state, project)
    return True


def _follows(current: Project, project: Project) -> bool:
    """Whether `current` differs from `project` only by changes added to its queue."""
    same_run = current.run == project.run and current.phase in (project.phase, Phase.LINKING)
    return same_run and current.queue[: len(project.queue)] == project.queue


def _record_standing(state: State, project: Project, run: int) -> None:
    from bloomlink_linker.engines.standing.storage import load_ledger

    changes.mark_linked(state, project, run)
    ledger = load_ledger(project.run_folder(run))
    for party, rows in zip(ledger.parties, ledger.rows, strict=True):
        store.update_member(state, project, party, rows=rows)


def finished(state: State, name: str) -> Project:
    project = store.named(state, name)
    if not project.run:
        raise BloomlinkError(
            f"Project {name} is {project.phase}, and has no result. See `linker project status`."
        )
    return project


def report(project: Project) -> tuple[int, str, str]:
    """The last run that linked all rows, with its summary as JSON and as a page."""
    from bloomlink_linker.engines.standing.storage import load_ledger
    from bloomlink_linker.report.page import REPORT_FILE, SUMMARY_FILE, render
    from bloomlink_linker.summary import Summary

    folder = project.run_folder(project.run)
    run = load_ledger(folder).fitted_run if project.standing else project.run
    stored = (folder / SUMMARY_FILE).read_text("utf-8")
    try:
        summary = Summary.model_validate_json(stored)
    except ValueError:  # an earlier release's, which lacks figures that the page now shows
        return run, stored, (folder / REPORT_FILE).read_text("utf-8")
    summary.project, summary.project_run = project.name, run
    return run, summary.model_dump_json(indent=1), render(summary)


def recut(state: State, name: str, threshold: float | None) -> int:
    """Publish the same merges, cut at another height, and return the new run's number."""
    from bloomlink_linker.engines.standing.engine import recut_run
    from bloomlink_linker.linkage.folders import recut_folder

    project = finished(state, name)
    if project.phase is not Phase.DONE:
        raise BloomlinkError(f"Project {name} is {project.phase}. Cut it again once it is done.")
    last, run = project.run_folder(project.run), run_numbers.next_run(state, project)
    with state.draft_folder() as folder:
        if project.standing:
            recut_run(last, threshold, store.study_of(state, project), folder, run)
        else:
            recut_folder(last, threshold, folder, run)
        if not publish(state, project, folder, "project_recut", threshold=threshold):
            raise BloomlinkError(f"Project {name} changed during the cut. Try again.")
    return run
