"""Whether a call is repeated follows from its status code and trailers, never from its words."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import FINAL_KEY, Invite
from bloomlink_common.transport.client import Client
from bloomlink_common.v1 import linker_pb2, linker_pb2_grpc
from bloomlink_linker.service.authority import Authority

Code = grpc.StatusCode


class RefusesOnce(linker_pb2_grpc.LinkerServicer):
    def __init__(self, *refusal):
        self.refusals = [refusal]

    def Status(self, request, context):
        if self.refusals:
            code, words, trailers = self.refusals.pop()
            context.set_trailing_metadata(trailers)
            context.abort(code, words)
        return linker_pb2.ProjectStatus(run=7)


@pytest.fixture
def client_of(tmp_path):
    authority, server = Authority(tmp_path / "authority.pem"), grpc.server(ThreadPoolExecutor(2))

    def start(*refusal):
        linker_pb2_grpc.add_LinkerServicer_to_server(RefusesOnce(*refusal), server)
        pair = authority.issue(["127.0.0.1"], timedelta(days=1))
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
        server.start()
        return Client(Invite(f"127.0.0.1:{port}", "p", "a", "token", authority.trust_root))

    yield start
    server.stop(0).wait()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (Code.RESOURCE_EXHAUSTED, "Too many at once"),
        (Code.UNAVAILABLE, "In verification, back soon"),
    ],
)
def test_a_passing_failure_is_retried_whatever_it_says(client_of, code, words):
    assert client_of(code, words, ()).status().run == 7


@pytest.mark.parametrize(
    ("code", "trailers"),
    [(Code.RESOURCE_EXHAUSTED, [(FINAL_KEY, "1")]), (Code.INVALID_ARGUMENT, [])],
)
def test_a_final_refusal_is_not_retried_whatever_it_says(client_of, code, trailers):
    with pytest.raises(BloomlinkError, match="refused"):
        client_of(code, "Concurrent RPC limit", trailers).status()
