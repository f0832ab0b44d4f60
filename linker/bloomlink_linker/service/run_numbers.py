"""Numbering a project's runs so that no number is used twice, even after a restore.

Owners may hold results of runs that a backup lacks. Nobody knows how many there were, so a restore
skips as many numbers as there has been time for.
"""

import time

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service import store
from bloomlink_linker.service.state import State
from bloomlink_linker.service.store import Project

_MOST_RUNS_A_SECOND = 2
"""A bound on the mean rate: each run starts a process and loads Numba, which takes longer."""


def next_run(state: State, project: Project) -> int:
    query = "SELECT max(last) FROM lost_runs WHERE project = ?"
    return max(project.run, state.db.execute(query, (project.id,)).fetchone()[0] or 0) + 1


def skip_lost_runs(state: State) -> None:
    """In a state that has just been restored, retire each number that may have been used since."""
    with state.transaction() as db:
        for project in store.select(state):
            most = int(_MOST_RUNS_A_SECOND * (time.time() - project.created))
            lost = project.id, project.run + 1, max(most, next_run(state, project))
            db.execute("INSERT INTO lost_runs VALUES (?, ?, ?)", lost)


def check_since(state: State, project: Project, since: int) -> None:
    """Refuse to list the changes after a run that this state never held."""
    query = "SELECT 1 FROM lost_runs WHERE project = ? AND ? BETWEEN first AND last"
    if project.standing and state.db.execute(query, (project.id, since)).fetchone():
        raise BloomlinkError(
            f"Run {since} was lost when the linker was restored from a backup. Submit your whole "
            "table again, if you have not yet, and fetch without --since."
        )
    if since > project.run * project.standing:
        raise BloomlinkError(
            "--since takes an earlier run of a standing project. Fetch without it."
        )
