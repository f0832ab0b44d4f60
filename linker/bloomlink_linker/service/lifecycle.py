"""Creating a project, and moving it between phases: failure, retry, expiry and deletion."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import NAME, RECIPIENT
from bloomlink_common.runtime.engines import Engine
from bloomlink_linker.service import audit, changes, store, tokens
from bloomlink_linker.service.endpoint import Endpoint
from bloomlink_linker.service.state import State, remove
from bloomlink_linker.service.store import Phase, Project

if TYPE_CHECKING:
    from bloomlink_common.study.schema import Study

_DAY = 86_400
_MAX_DAYS = 36_500


@dataclass(frozen=True)
class Plan:
    """What the operator decides about a new project."""

    name: str
    study: "Study"
    parties: Sequence[str]
    days: float
    """How long it may take to complete."""
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def invited(self) -> list[str]:
        return [*self.parties, *([RECIPIENT] if self.study.recipient else [])]


def create(state: State, endpoint: Endpoint, plan: Plan, invites: Path, *, force: bool) -> None:
    from bloomlink_common.study_file import study_text

    _check(plan)
    _refuse_taken(state, plan.name)
    now = time.time()
    with (
        tokens.new_invites(endpoint, plan.name, plan.invited, invites, force=force) as hashes,
        state.transaction() as db,
    ):
        _refuse_taken(state, plan.name)
        settings = (
            plan.name,
            study_text(plan.study),
            plan.study.standing,
            bool(plan.study.recipient),
            hashes[RECIPIENT] if plan.study.recipient else None,
            json.dumps(plan.options),
        )
        key = db.execute(
            "INSERT INTO projects (name, study, standing, has_recipient, recipient_token_hash, "
            "options, phase, created, expires) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*settings, Phase.WAITING, now, now + plan.days * _DAY),
        ).lastrowid
        db.executemany(
            "INSERT INTO parties (project, name, token_hash) VALUES (?, ?, ?)",
            [(key, party, hashes[party]) for party in plan.parties],
        )
        audit.record(state, "project_created", plan.name, parties=list(hashes), study=plan.study.id)


def fail(state: State, project: Project, failure: str, detail: str) -> None:
    """Mark the project failed. Its uploads stay until it expires, for a retry."""
    with state.transaction():
        current = store.reread(state, project)
        if current and current.run == project.run:  # else a recut deleted the job's input
            store.update(state, project, phase=Phase.FAILED, failure=failure, detail=detail)
            audit.record(state, "linkage_failed", project.name, failure=failure)


def retry(state: State, name: str, options: Mapping[str, Any]) -> None:
    with state.transaction():
        project = store.named(state, name)
        if project.phase is not Phase.FAILED:
            raise BloomlinkError(f"Project {name} is {project.phase}. Only a failed one can retry.")
        if project.run and options.keys() - {"threads"}:
            raise BloomlinkError(
                f"Project {name} keeps the settings of its first run. Retry without them, "
                "and then use `linker project recut` for another threshold."
            )
        merged = json.dumps({**project.options, **options})
        store.update(state, project, phase=Phase.LINKING, failure="", detail="", options=merged)
        audit.record(state, "linkage_retried", name)


def discard(state: State, name: str, party: str) -> None:
    """Delete one party's upload and wait for another or, after a run, its queued changes."""
    with state.transaction():
        project = store.named(state, name)
        project.member(party)
        if project.phase not in (Phase.WAITING, Phase.FAILED):
            raise BloomlinkError(
                f"Project {name} is {project.phase}, so its uploads cannot change. "
                "Make a new project."
            )
        changes.forget_queued(state, project, party)
        if project.run:
            others = any(change.party != party for change in project.queue)
            phase = Phase.LINKING if others else Phase.DONE
        else:
            store.update_member(state, project, party, rows=0, header=None, sha256=None)
            phase = Phase.WAITING
        store.update(state, project, phase=phase, failure="", detail="")
        audit.record(state, "upload_discarded", name, party=party)
    store.sweep(state, project)


def delete(state: State, name: str) -> None:
    project = store.named(state, name)
    if not state.free_bytes():
        remove(project.folder)  # first, to make room for the record of it
    with state.transaction() as db:
        db.execute("DELETE FROM projects WHERE id = ?", (project.id,))
        audit.record(state, "project_deleted", name)
    store.sweep(state, project)


def expire(state: State) -> bool:
    """End each project that did not complete in time. True if there was one."""
    condition = "phase IN (?, ?) AND run = 0 AND expires < ?"
    overdue = (condition, Phase.WAITING, Phase.FAILED, time.time())
    if not store.select(state, *overdue):
        return False
    with state.transaction():
        projects = store.select(state, *overdue)
        for project in projects:
            store.update(state, project, phase=Phase.EXPIRED)
            audit.record(state, "project_expired", project.name)
    for project in projects:
        store.sweep(state, project)
    return True


def _refuse_taken(state: State, name: str) -> None:
    if store.find(state, name):
        raise BloomlinkError(f"There is already a project {name}. Choose another name.")


def _check(plan: Plan) -> None:
    if plan.study.standing and plan.options.get("engine") == Engine.SPARK:
        raise BloomlinkError("A standing project does not run on Spark. Leave --engine out.")
    if plan.options.get("approximate") and not plan.study.standing:
        raise BloomlinkError("--approximate is for a standing study, and this one is one-off.")
    if plan.options.get("approximate") and plan.study.recipient:
        raise BloomlinkError("With a recipient, every run links all rows. Leave --approximate out.")
    for name in (plan.name, *plan.parties):
        if not NAME.fullmatch(name):
            raise BloomlinkError(
                f"{name[:80]!r} cannot name a project or a party. Use up to 64 ASCII letters, "
                "digits, dots, dashes and underscores, starting with a letter or a digit."
            )
    if not 0 < len(plan.parties) <= limits.MAX_PARTIES:
        raise BloomlinkError(f"A project takes from 1 to {limits.MAX_PARTIES} parties.")
    if len({party.lower() for party in plan.parties}) < len(plan.parties):
        raise BloomlinkError("Two parties have the same name. Give each --party its own.")
    if plan.study.recipient:
        plan.study.recipient.check_roster(plan.parties)
    if not 0 < plan.days <= _MAX_DAYS:
        raise BloomlinkError(f"--expires-in takes a number of days above 0, up to {_MAX_DAYS:,}.")
