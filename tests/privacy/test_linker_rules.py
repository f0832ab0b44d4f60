"""What the linker refuses, returns, keeps and lets in."""

import json
import socket
from dataclasses import replace

import numpy as np
import pytest

from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.v1 import linker_pb2, streams_pb2
from bloomlink_linker.linkage.results import random_cluster_ids
from bloomlink_linker.records.uploads import load_uploads
from tests.linkers import Linker, clk_study, encoding, eventually, refusal

Code = grpc.StatusCode


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    with Linker(tmp_path_factory.mktemp("linker")) as running:
        yield running


@pytest.fixture(scope="module")
def finished(linker):
    project = linker.project()
    project.submit()
    project.check()
    return project


class TestUploadsMustAgree:
    @pytest.mark.parametrize(
        ("difference", "message"),
        [
            ({"study": clk_study(study_id="1" * 32)}, "another study than the linker's"),
            ({"key_check": b"other"}, "another secret than .*first"),
            ({"probe_digest": b"other"}, "other cleaning rules than .*first"),
        ],
    )
    def test_a_refusal_says_what_differs_and_from_whom(self, linker, difference, message):
        project = linker.project(["first", "second"])
        odd = encoding(project.folder / "odd.enc", 1, **difference).path
        with pytest.raises(BloomlinkError, match=message):
            load_uploads({"first": project.files["first"].path, "second": odd}, clk_study())
        project.submit("first")
        with pytest.raises(BloomlinkError, match=message):
            project.client("second").submit(odd)
        assert project.client("second").status().waiting_for == ["second"]

    def test_one_file_cannot_stand_for_two_parties(self, linker):
        project = linker.project()
        project.submit("a")
        with pytest.raises(BloomlinkError, match="same encoded file as party a"):
            project.client("b").submit(project.files["a"].path)

    def test_an_upload_can_be_replaced_until_linking_starts(self, linker):
        project = linker.project()
        project.client("a").submit(encoding(project.folder / "x.enc", 5, key_check=b"wrong").path)
        project.submit()
        with pytest.raises(BloomlinkError, match="can no longer be replaced"):
            project.client("a").submit(encoding(project.folder / "late.enc", 6).path)
        project.check()


class TestOwnersLearnOnlyRandomIds:
    def test_a_result_is_the_uploads_handles_in_order_with_an_id_each(self, finished):
        stream = finished.stub().Fetch(linker_pb2.FetchRequest(), 30, finished.metadata("a"))
        header, batch, _ = stream
        assert header.header == streams_pb2.ResultHeader(format=1, run=1, rows=60)
        assert [field.name for field, _ in batch.batch.ListFields()] == ["handles", "cluster_ids"]
        assert batch.batch.handles == finished.files["a"].handles.tobytes()
        assert len(batch.batch.cluster_ids) == 16 * 60

    def test_no_bit_of_an_id_follows_a_clusters_size_or_number(self):
        labels = np.concatenate([np.arange(20_000), np.arange(10_000)]).astype(np.int32)
        ids = random_cluster_ids(labels)
        for matched_or_not in (ids[:10_000], ids[10_000:20_000]):
            assert np.abs(np.unpackbits(matched_or_not, axis=1).mean(axis=0) - 0.5).max() < 0.04

    def test_two_projects_on_the_same_files_share_no_id(self, linker, finished):
        again = linker.project()
        again.files = finished.files
        again.submit()
        first, second = (set(map(bytes, p.result("a").cluster_ids)) for p in (finished, again))
        assert len(first) == len(second) == 60 and not first & second


class TestFiltersGo:
    def test_no_byte_of_a_filter_outlives_its_project(self, tmp_path):
        with Linker(tmp_path) as linker:
            done = linker.project(rows=500)
            done.client("a").submit(encoding(done.folder / "replaced.enc", 9, rows=500).path)
            done.submit("a")
            assert [path.suffix for path in done.files_with_filters()] == [".enc"]  # not SQLite
            done.submit("b")
            done.result("a")
            assert not done.files_with_filters()
            done.submit("a")
            assert not done.files_with_filters()

            deleted = linker.project()
            deleted.submit("a")
            linker.succeed("project", "delete", deleted.name)
            assert not deleted.files_with_filters()

            expired = linker.project(days=3 / 86_400)
            expired.submit("a")
            with pytest.raises(BloomlinkError, match="expired before it was complete"):
                expired.result("a")
            assert not expired.files_with_filters()
            with pytest.raises(BloomlinkError, match="has expired"):
                expired.submit("b")

    def test_the_roster_is_fixed(self, linker, finished):
        arguments = ("project", "reissue", finished.name, "--invites", finished.folder)
        assert "has no party z" in linker.fail(*arguments, "--party", "z")


class TestEveryCallNeedsTlsAndItsOwnToken:
    METHODS = (
        *(
            f"/bloomlink.v1.Linker/{method.name}"
            for method in linker_pb2.DESCRIPTOR.services_by_name["Linker"].methods
        ),
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    )

    @pytest.mark.parametrize("method", METHODS)
    def test_a_missing_or_foreign_token_is_refused(self, linker, finished, method):
        own = load_invite(finished.invite("a"))
        foreign = [finished.invite("b"), linker.project().invite("a")]
        attempts = [(), own.metadata[:2], own.metadata[2:], replace(own, token="").metadata]
        attempts += [replace(own, token=load_invite(path).token).metadata for path in foreign]
        call = finished.channel().stream_stream(method)
        errors = [refusal(lambda m=m: call(iter([b""]), 30, m)) for m in attempts]
        assert {error.code() for error in errors} == {Code.UNAUTHENTICATED}
        assert len({error.details() for error in errors}) == 1

    def test_the_health_check_is_open_and_reflection_shows_no_admin_call(self, linker, finished):
        from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

        assert linker.address in linker.succeed("health")
        reflect = reflection_pb2_grpc.ServerReflectionStub(finished.channel()).ServerReflectionInfo
        request = reflection_pb2.ServerReflectionRequest(list_services="")
        (answer,) = reflect(iter([request]), 30, finished.metadata("a"))
        services = {service.name for service in answer.list_services_response.service}
        assert services == {method.split("/")[1] for method in self.METHODS}
        assert [method.split("/")[2] for method in self.METHODS[:-2]] == [
            "Submit",
            "Status",
            "Fetch",
            "FetchRelease",
        ]

    def test_a_connection_without_tls_is_refused(self, linker):
        channel = grpc.insecure_channel(linker.address, [("grpc.enable_http_proxy", 0)])
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        assert refusal(lambda: check(b"", 30)).code() == Code.UNAVAILABLE

    def test_the_default_is_loopback(self):
        from bloomlink_linker.service.settings import Settings

        assert socket.inet_aton(Settings().listen.partition(":")[0])[0] == 127

    def test_a_token_can_be_revoked_and_reissued(self, linker):
        project = linker.project()
        first = project.client("a")
        linker.succeed("project", "revoke", project.name, "--party", "a")
        with pytest.raises(BloomlinkError, match="revoked"):
            first.status()
        invites = ("--invites", project.folder, "--force")
        linker.succeed("project", "reissue", project.name, "--party", "a", *invites)
        assert project.submit("a")[0].rows == 60
        with pytest.raises(BloomlinkError, match="revoked"):
            first.status()

    def test_no_token_is_stored_or_logged(self, linker, finished):
        own = load_invite(finished.invite("a"))
        muddled = replace(own, project=own.token, party=own.token).metadata

        def audit():
            return linker.succeed("audit")

        refusals = audit().count("call_refused")
        status, request = finished.stub().Status, linker_pb2.StatusRequest()
        eventually(
            lambda: (
                refusal(lambda: status(request, 30, muddled))
                and audit().count("call_refused") > refusals
            )
        )
        for path in (linker.log, *filter(lambda path: path.is_file(), linker.state.rglob("*"))):
            content = path.read_bytes()
            assert own.token.encode() not in content and bytes.fromhex(own.token) not in content
        entries = map(json.loads, linker.succeed("audit", "--project", finished.name).splitlines())
        assert [entry["event"] for entry in entries][:6] == [
            "project_created",
            *["upload_accepted"] * 2,
            "linkage_started",
            "linkage_done",
            "result_fetched",
        ]
