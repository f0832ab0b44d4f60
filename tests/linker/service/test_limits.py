"""One client's excess, stall or bad upload does not harm the others."""

import resource
import threading

import pytest

from bloomlink_common import limits
from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.v1.linker_pb2 import PHASE_FAILED, StatusRequest
from bloomlink_common.v1.linker_pb2_grpc import LinkerStub
from tests.linkers import Linker, eventually, refusal

Code = grpc.StatusCode


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    quotas = ("--max-rows", 100, "--max-streams", 2, "--max-call-rate", 2, "--stall-seconds", 2)
    with Linker(tmp_path_factory.mktemp("strict"), *quotas) as running:
        yield running


@pytest.fixture
def stalling():
    """Makes request streams that fall silent."""
    over = threading.Event()

    def stall(frames):
        yield from frames
        over.wait(120)

    yield stall
    over.set()


def test_too_many_rows_are_refused(strict):
    with pytest.raises(BloomlinkError, match="101 rows, and this linker takes at most 100"):
        strict.project(rows=101).submit("a")


def test_one_partys_flood_of_calls_is_refused_and_another_is_served(strict):
    project = strict.project()
    stub, metadata = project.stub(), project.metadata("a")
    error = refusal(lambda: [stub.Status(StatusRequest(), 30, metadata) for _ in range(200)])
    assert (error.code(), "too often" in error.details()) == (Code.RESOURCE_EXHAUSTED, True)
    assert stub.Status(StatusRequest(), 30, project.metadata("b")).waiting_for == ["a", "b"]
    assert project.client("a").status().waiting_for == ["a", "b"]  # the client waits its turn


def test_stalled_streams_fill_only_their_own_partys_share(linker, stalling):
    project = linker.project()
    stub, start = project.stub(), project.files["a"].frames()[:2]
    calls = [
        stub.Submit.future(stalling(start), 120, project.metadata("a"))
        for _ in range(limits.MAX_PARTY_STREAMS)
    ]
    eventually(lambda: len(list(linker.state.rglob("*.part"))) == len(calls))
    error = refusal(lambda: stub.Status(StatusRequest(), 30, project.metadata("a")))
    assert "too many calls open" in error.details()
    assert project.submit("b")[0].status.waiting_for == ["a"]
    for call in calls:
        call.cancel()
    eventually(lambda: not list(linker.state.rglob("*.part")))


def test_a_silent_client_is_dropped_with_or_without_a_token(strict, stalling):
    project = strict.project()
    channel = project.channel()
    unclosed = stalling(project.files["a"].frames()[:-1])
    calls = [
        LinkerStub(channel).Submit.future(unclosed, 100, project.metadata("a")),
        channel.stream_unary("/grpc.health.v1.Health/Check").future(stalling([]), 100),
    ]
    assert [call.code() for call in calls] == [Code.CANCELLED] * 2
    eventually(lambda: not project.files_with_filters())


def test_cut_malformed_and_oversized_uploads_never_count(linker):
    project = linker.project()
    invite = load_invite(project.invite("a"))
    unlimited = grpc.secure_channel(
        invite.address,
        grpc.ssl_channel_credentials(invite.trust_root.encode()),
        [("grpc.enable_http_proxy", 0)],
    )

    def refused(words=None, count=3):
        frames = project.files["a"].frames()
        if words:
            frames[1].batch.words = words
        submit = LinkerStub(unlimited).Submit
        return refusal(lambda: submit(iter(frames[:count]), 30, invite.metadata))

    assert "truncated" in refused(count=2).details()
    assert "all ones" in refused(b"\xff" * 60 * 128).details()
    assert "wrong length" in refused(b"\x01" * 60 * 120).details()
    assert "SHA-256" in refused(b"\x01" * 60 * 128).details()
    assert refused(bytes(limits.MAX_MESSAGE_BYTES)).code() == Code.RESOURCE_EXHAUSTED
    assert project.client("a").status().waiting_for == ["a", "b"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_gives_a_clear_status_and_other_projects_go_on(tmp_path):
    def allow_files_of(size):
        resource.prlimit(linker.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Linker(tmp_path) as linker:
        large, small = linker.project("ab", rows=40_000), linker.project()
        large.submit("a")
        allow_files_of(1 << 20)
        with pytest.raises(BloomlinkError, match="disk is full, and nothing was changed"):
            large.submit("b")
        small.submit()
        small.check()
        linker.stop()
        linker.start()
        assert large.client("a").status().waiting_for == ["b"]


def test_a_failed_job_gives_a_clear_status_and_can_be_retried(linker):
    project = linker.project()
    project.submit("a")
    (stored,) = [
        path
        for path in linker.state.rglob("a.*.enc")
        if path.read_bytes() == project.files["a"].path.read_bytes()
    ]
    stored.write_bytes(stored.read_bytes()[:-1])
    project.submit("b")
    with pytest.raises(BloomlinkError, match=r"failed\. The linker cannot link") as told:
        project.result("b")
    assert str(linker.state) not in str(told.value)
    assert f"{stored} is truncated" in linker.succeed("project", "status", project.name)
    linker.succeed("project", "retry", project.name)
    assert project.client("a").status(30).phase == PHASE_FAILED
    linker.succeed("project", "discard", project.name, "--party", "a")
    project.submit("a")
    project.check()
