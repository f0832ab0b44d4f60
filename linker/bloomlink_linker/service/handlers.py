"""The calls that owners and the analyst make."""

import time
from collections.abc import Iterator

from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import RELEASE, RESULT, Frame, Framing
from bloomlink_common.formats.invite import NO_RESULT_FOR_OWNERS, NOT_THE_RECIPIENT, START_OVER_KEY
from bloomlink_common.formats.result_file import Result, result_frames
from bloomlink_common.v1 import linker_pb2 as wire
from bloomlink_common.v1.linker_pb2_grpc import LinkerServicer
from bloomlink_common.v1.streams_pb2 import ResultFrame, SealedFrame, UploadFrame
from bloomlink_linker.engines.standing.results import result_of
from bloomlink_linker.linkage.results import result_path
from bloomlink_linker.service import audit, intake, run_numbers, store, telemetry, tokens
from bloomlink_linker.service.admission import Busy
from bloomlink_linker.service.interceptor import caller_of
from bloomlink_linker.service.runner import Runner
from bloomlink_linker.service.state import State
from bloomlink_linker.service.store import Phase, Project

_LONGEST_WAIT_SECONDS = 30
_REPLACED = "A new result has just replaced this one. Fetch again."


class Linker(LinkerServicer):
    def __init__(self, state: State, runner: Runner, max_rows: int) -> None:
        self._state = state
        self._runner = runner
        self._max_rows = max_rows

    def Submit(
        self, request_iterator: Iterator[UploadFrame], context: grpc.ServicerContext
    ) -> wire.Receipt:
        caller = caller_of(context)
        if tokens.project_of(self._state, caller).is_recipient(caller.party):
            raise BloomlinkError("This is the analyst's invite, which cannot upload. Use your own.")
        start_over = any(key == START_OVER_KEY for key, _ in context.invocation_metadata())
        new, rows = intake.receive(
            self._state, caller, request_iterator, self._max_rows, start_over=start_over
        )
        status = _status(tokens.project_of(self._state, caller), caller.party)
        self._runner.start_jobs()
        telemetry.ROWS.inc(rows if new else 0)
        return wire.Receipt(rows=rows, repeated=not new, status=status)

    def Status(
        self, request: wire.StatusRequest, context: grpc.ServicerContext
    ) -> wire.ProjectStatus:
        caller = caller_of(context)
        deadline = time.monotonic() + min(request.wait_milliseconds / 1000, _LONGEST_WAIT_SECONDS)
        with self._runner.changed:
            while True:
                project = tokens.project_of(self._state, caller)
                left = deadline - time.monotonic()
                settled = project.phase not in (Phase.WAITING, Phase.LINKING)
                if settled or left <= 0 or self._runner.stopping or not context.is_active():
                    return _status(project, caller.party)
                self._runner.changed.wait(min(left, 1))  # an operator's command notifies nobody

    def Fetch(
        self, request: wire.FetchRequest, context: grpc.ServicerContext
    ) -> Iterator[ResultFrame]:
        caller = caller_of(context)
        project = tokens.project_of(self._state, caller)
        if project.has_recipient:
            raise BloomlinkError(NO_RESULT_FOR_OWNERS)
        _need_run(project)
        run_numbers.check_since(self._state, project, request.since)
        if project.standing:
            result = self._standing_result(project, caller.party, request.since)
            self._note_fetch(project, context)
            yield from result_frames(result)
        else:
            yield from self._stored_result(RESULT, project, context)

    def FetchRelease(
        self, request: wire.ReleaseRequest, context: grpc.ServicerContext
    ) -> Iterator[SealedFrame]:
        caller = caller_of(context)
        project = tokens.project_of(self._state, caller)
        if not project.is_recipient(caller.party):
            raise BloomlinkError(NOT_THE_RECIPIENT)
        _need_run(project)
        yield from self._stored_result(RELEASE, project, context)

    def _stored_result(
        self, kind: Framing[Frame], project: Project, context: grpc.ServicerContext
    ) -> Iterator[Frame]:
        caller = caller_of(context)
        try:
            file = result_path(project.run_folder(project.run), caller.party).open("rb")
        except FileNotFoundError:
            if tokens.project_of(self._state, caller).run == project.run:
                raise
            raise Busy(_REPLACED) from None
        with file:
            self._note_fetch(project, context)
            yield from kind.read(file, "The linker's copy of your result")

    def _note_fetch(self, project: Project, context: grpc.ServicerContext) -> None:
        facts = {"party": caller_of(context).party, "run": project.run, "peer": context.peer()}
        audit.note(self._state, "result_fetched", project.name, **facts)

    def _standing_result(self, project: Project, party: str, since: int) -> Result:
        """Read the result, and raise Busy if a newer run replaced its files meanwhile."""
        try:
            return result_of(project.run_folder(project.run), party, since)
        finally:
            current = store.reread(self._state, project)
            if not current or current.run != project.run:
                raise Busy(_REPLACED)


def _need_run(project: Project) -> None:
    if not project.run:
        raise intake.WrongPhase(f"Project {project.name} is {project.phase}: it has no result.")


def _status(project: Project, party: str) -> wire.ProjectStatus:
    return wire.ProjectStatus(
        phase=wire.Phase.Value(f"PHASE_{project.phase.name}"),
        waiting_for=project.waiting_for,
        rows=0 if project.is_recipient(party) else project.members[party].rows,
        has_recipient=project.has_recipient,
        run=project.run,
        expires=int(project.expires),
        failure=project.failure,
    )
