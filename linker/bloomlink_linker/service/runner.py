"""Runs each linkage in a process of its own. The database is the queue, so a restart loses none."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from bloomlink_common import limits
from bloomlink_linker.options import Options
from bloomlink_linker.service import audit, lifecycle, run_numbers, runs, store, telemetry
from bloomlink_linker.service.job import AHEAD, Exit, Request
from bloomlink_linker.service.state import State, is_disk_full
from bloomlink_linker.service.store import Phase, Project

_FAILURES: dict[int, str] = {
    Exit.REFUSED: "The linker cannot link these uploads with its settings.",
    Exit.DISK_FULL: "The linker's disk is full.",
    Exit.NO_MEMORY: "The linker ran out of memory.",
}
_ANY_LINKAGE_EXPECTED = "SELECT 1 FROM projects WHERE phase = ? OR standing AND run > 0"
_SPARE_DELAY_SECONDS = 1.5
"""The pause after a job, which leaves the cores to the owners' fetches."""
_KILLED = "The linkage was killed, perhaps for lack of memory."
_FAULT = "The linkage failed with an internal error."


@dataclass
class _Job:
    project: Project
    thread: threading.Thread
    process: subprocess.Popen[bytes] | None = None

    def kill(self) -> None:
        if self.process:
            self.process.kill()


def _start_process(*arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", Request.__module__, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,  # Ctrl-C is for the server, which then stops its jobs
    )


class Runner:
    def __init__(self, state: State, options: Options, slots: int) -> None:
        self.changed = threading.Condition()
        """Held while a run is published, so that no call sees it before its filters are deleted."""
        self.stopping = False
        self._state, self._options, self._slots = state, options, slots
        self._jobs: dict[int, _Job] = {}
        self._spare: subprocess.Popen[bytes] | None = None
        self._next_spare_at = 0.0

    def keep_spare(self) -> None:
        """Start a process ahead of an expected linkage: starting takes longer than a small job."""
        with self.changed:
            idle = (
                not (self._spare or self._jobs or self.stopping)
                and time.monotonic() > self._next_spare_at
            )
            if idle and self._state.db.execute(_ANY_LINKAGE_EXPECTED, (Phase.WAITING,)).fetchone():
                self._spare = _start_process(AHEAD)

    def start_jobs(self) -> None:
        """Start what is due, as far as there are slots, and stop the jobs of deleted projects."""
        with self.changed:
            due = {p.id: p for p in store.select(self._state, "phase = ?", Phase.LINKING)}
            for key in self._jobs.keys() - due.keys():
                self._jobs[key].kill()
            for key, project in due.items():
                if key not in self._jobs and len(self._jobs) < self._slots and not self.stopping:
                    self._jobs[key] = _Job(project, threading.Thread(target=self._work, args=[key]))
                    self._jobs[key].thread.start()

    def stop(self) -> None:
        """Kill the jobs. They run again at the next start."""
        with self.changed:
            self.stopping = True
            jobs = list(self._jobs.values())
            for job in jobs:
                job.kill()
            if self._spare:
                with self._spare as spare:
                    spare.kill()
                self._spare = None
            self.changed.notify_all()
        for job in jobs:
            job.thread.join()

    def _work(self, key: int) -> None:
        job, started = self._jobs[key], time.monotonic()
        try:
            failure = self._link(job)
        except Exception as error:
            audit.log.exception("job_failed", extra={"facts": {"project": job.project.name}})
            failure = _FAILURES[Exit.DISK_FULL] if is_disk_full(error) else _FAULT, ""
        if failure and not self.stopping:
            self._record_failure(job.project, *failure)
        telemetry.JOBS.labels("failed" if failure else "done").observe(time.monotonic() - started)
        with self.changed:
            del self._jobs[key]
            self._next_spare_at = time.monotonic() + _SPARE_DELAY_SECONDS
            self.changed.notify_all()
        self.start_jobs()

    def _link(self, job: _Job) -> tuple[str, str] | None:
        """Publish the next run. On failure, return a message for owners and one for operators."""
        project = job.project
        if project.run:
            store.sweep(self._state, project)  # in case the last run's erasures failed
        for attempt in range(1, limits.MAX_JOB_ATTEMPTS + 1):
            if self.stopping or not store.reread(self._state, project):
                break
            audit.note(self._state, "linkage_started", project.name, attempt=attempt)
            with self._state.draft_folder() as folder:
                status, detail = self._run(job, folder)
                if status == 0:
                    with self.changed:
                        runs.publish(self._state, project, folder, "linkage_done")
                    return None
            if status > 0:
                return _FAILURES.get(status, _FAULT), detail
        return _KILLED, ""

    def _run(self, job: _Job, folder: Path) -> tuple[int, str]:
        """The exit status of one process, and its last line."""
        project = job.project
        request = Request(
            study=store.study_source(self._state, project),
            uploads={party: str(path) for party, path in project.uploads.items()},
            options={**asdict(self._options), **project.options},
            run=run_numbers.next_run(self._state, project),
            folder=str(folder),
            standing=project.standing,
            last=str(project.run_folder(project.run)) if project.run else None,
            changes=[(party, str(path)) for party, path in project.changes],
        )
        with self._process() as job.process:
            assert job.process.stdin and job.process.stdout
            if self.stopping:
                job.kill()
            with suppress(BrokenPipeError):
                job.process.stdin.write(request.line())
            output = job.process.stdout.read().decode(errors="replace")
            return job.process.wait(), output.strip().rpartition("\n")[2]

    def _process(self) -> subprocess.Popen[bytes]:
        with self.changed:
            if spare := self._spare:
                self._spare = None
                return spare
        return _start_process()

    def _record_failure(self, project: Project, failure: str, detail: str) -> None:
        while not self.stopping:
            try:
                return lifecycle.fail(self._state, project, failure, detail)
            except Exception:
                audit.log.exception("failure_unrecorded")
                time.sleep(1)
        return None
