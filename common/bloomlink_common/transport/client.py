"""The calls to the linker. Each has a deadline, and each is safe to repeat."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bloomlink_common.channel import Route, grpc, open_channel
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import HANDLE_BYTES, UPLOAD
from bloomlink_common.formats.invite import FINAL_KEY, START_OVER_KEY, Invite
from bloomlink_common.runtime import progress
from bloomlink_common.v1 import linker_pb2 as wire
from bloomlink_common.v1.linker_pb2_grpc import LinkerStub
from bloomlink_common.v1.streams_pb2 import SealedFrame, UploadFrame

if TYPE_CHECKING:
    from bloomlink_common.formats.result_file import Result

Answer = TypeVar("Answer")

_Code = grpc.StatusCode
_LOST = (_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.CANCELLED)
_FIRST_CONTACT_SECONDS = 3
_OUTAGE_SECONDS = 120
_ANSWER_SECONDS = 15
_TRANSFER_SECONDS = 24 * 3_600
_LONGEST_PAUSE_SECONDS = 2


class Client:
    """Retries a call for minutes if the linker has answered before, and otherwise for seconds."""

    def __init__(
        self, invite: Invite, route: Route | None = None, *, timeout: float | None = None
    ) -> None:
        self.invite = invite
        self._route = route or Route()
        self._deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        self._reached = False

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def status(self, wait: float = 0) -> wire.ProjectStatus:
        """The project's status, after waiting up to `wait` seconds for it to end."""

        def ask(stub: LinkerStub) -> wire.ProjectStatus:
            held = min(wait, self.seconds_left)
            request = wire.StatusRequest(wait_milliseconds=round(1000 * held))
            timeout = min(held + _ANSWER_SECONDS, self.seconds_left + _FIRST_CONTACT_SECONDS)
            return stub.Status(request, timeout, self.invite.metadata)

        return self._call(ask)

    def submit(self, path: Path, *, start_over: bool = False) -> wire.Receipt:
        """Stream the file. The linker validates it, so we do that only to explain a refusal."""
        with path.open("rb") as file:
            rows = next(UPLOAD.read(file, str(path)), UploadFrame()).header.rows
        self.status()  # fails in seconds, where an upload's deadline would take hours
        metadata = (*self.invite.metadata, *[(START_OVER_KEY, "1")] * start_over)

        def send(stub: LinkerStub) -> wire.Receipt:
            with progress.bar("Sending", rows) as advance:
                frames = _FileFrames(path, advance)
                try:
                    return stub.Submit(iter(frames), _TRANSFER_SECONDS, metadata)
                except grpc.RpcError as error:
                    frames.raise_fault()
                    if error.code() is _Code.INVALID_ARGUMENT:
                        _validate(path)
                    raise

        return self._call(send)

    def result(self, since: int = 0) -> "Result":
        from bloomlink_common.formats.result_file import parse_result

        def download(stub: LinkerStub) -> "Result":
            request = wire.FetchRequest(since=since)
            frames = stub.Fetch(request, _TRANSFER_SECONDS, self.invite.metadata)
            return parse_result(frames, "The linker's answer")

        return self._call(download)

    def release(self) -> list[SealedFrame]:
        """The recipient's result, still sealed."""
        request, metadata = wire.ReleaseRequest(), self.invite.metadata
        return self._call(lambda stub: [*stub.FetchRelease(request, _TRANSFER_SECONDS, metadata)])

    def _call(self, action: Callable[[LinkerStub], Answer]) -> Answer:
        first_failure, pause = None, 0.1
        while True:
            with open_channel(self.invite.address, self.invite.trust_root, self._route) as channel:
                try:
                    answer = action(LinkerStub(channel))
                except grpc.RpcError as error:
                    first_failure = first_failure or time.monotonic()
                    if error.code() is _Code.UNAVAILABLE:
                        self._raise_lasting_obstacle()
                    outage = time.monotonic() - first_failure
                    if not _is_retryable(error) or outage >= self._retry_seconds(error):
                        raise self._explain(error) from None
                else:
                    self._reached = True
                    return answer
            time.sleep(pause := min(2 * pause, _LONGEST_PAUSE_SECONDS, self.seconds_left))

    def _raise_lasting_obstacle(self) -> None:
        from bloomlink_common.transport.diagnosis import lasting_obstacle

        if message := lasting_obstacle(self.invite, self._route):
            raise BloomlinkError(message) from None

    def _retry_seconds(self, error: grpc.RpcError) -> float:
        if not self.seconds_left:
            return 0
        if self._route.retry_for is not None:
            return self._route.retry_for
        answered = self._reached or error.code() not in _LOST
        return _OUTAGE_SECONDS if answered else _FIRST_CONTACT_SECONDS

    def _explain(self, error: grpc.RpcError) -> BloomlinkError:
        linker = f"linker at {self.invite.address}"
        if error.code() not in _LOST:
            return BloomlinkError(f"The {linker} refused. {printable(error.details() or '')}")
        through = " through the proxy" if self._route.proxy else ""
        return BloomlinkError(
            f"Cannot reach the {linker}{through}. Check that it is running, and whether you need "
            "--proxy, or a client --certificate that it accepts. Then repeat this command."
        )


class _FileFrames:
    """An encoded file's frames. gRPC reads them on another thread and would hide an error."""

    def __init__(self, path: Path, advance: Callable[[int], None]) -> None:
        self._path, self._advance = path, advance
        self._fault: Exception | None = None

    def __iter__(self) -> Iterator[UploadFrame]:
        try:
            with self._path.open("rb") as file:
                for frame in UPLOAD.read(file, str(self._path)):
                    yield frame
                    self._advance(len(frame.batch.handles) // HANDLE_BYTES)
        except (BloomlinkError, OSError) as error:
            self._fault = error
            raise

    def raise_fault(self) -> None:
        if self._fault:
            raise self._fault from None


def _validate(path: Path) -> None:
    from bloomlink_common.formats.encoded_file import open_encoded

    with open_encoded(path) as upload:
        for _ in upload.batches():
            pass


def printable(text: str) -> str:
    """The linker's text, without the control characters that a terminal would act on."""
    return "".join(filter(str.isprintable, text[:2_000]))


def _is_retryable(error: grpc.RpcError) -> bool:
    """Whether the same call may succeed in a moment."""
    if error.code() is _Code.RESOURCE_EXHAUSTED:  # the linker's quota, or all of gRPC's streams
        return all(entry.key != FINAL_KEY for entry in error.trailing_metadata() or ())
    return error.code() in _LOST
