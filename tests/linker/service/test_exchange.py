"""What an owner sees of submit, status and fetch."""

import shutil

import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import RESULT
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.formats.result_file import result_frames
from bloomlink_owner.results.clusters_file import cluster_frame
from bloomlink_owner.uploads.row_map import read_row_map
from tests.commands import fail, succeed
from tests.linkers import Linker, encoding, read_clusters


def test_fetch_and_status_say_whom_they_wait_for(linker):
    project = linker.project("abc")
    assert "stored 60 rows" in succeed(*project.submit_arguments("b"))
    assert "waiting for a, c" in succeed("owner", "status", "--invite", project.invite("b"))
    assert "Timed out. Project" in (said := fail(*project.fetch_arguments("b"), "--timeout", 0.3))
    assert "waiting for a, c" in said
    assert not (project.folder / "b.csv").exists()


def test_submit_can_be_repeated_before_and_after_the_result(linker, finished):
    waiting = linker.project()
    assert [receipt.repeated for receipt in waiting.submit("a", "a")] == [False, True]
    before = finished.result("a")
    assert "already had" in succeed(*finished.submit_arguments("a"))
    assert (finished.result("a").cluster_ids == before.cluster_ids).all()


def test_both_forms_of_fetch_write_the_same_file(finished, tmp_path):
    assert "run 1" in succeed(*finished.fetch_arguments("a"))
    with (tmp_path / "a.result").open("wb") as file:
        RESULT.write(file, result_frames(finished.result("a")))
    files = ("--ids", finished.files["a"].ids, "--out", tmp_path / "a.csv")
    succeed("owner", "fetch", "--result", tmp_path / "a.result", *files)
    rows = read_clusters(tmp_path / "a.csv")
    assert rows == read_clusters(finished.folder / "a.csv")
    assert [int(person) for person, _ in rows] == list(finished.files["a"].people)


def test_a_row_map_may_be_sorted_but_not_stale_or_short(finished, tmp_path):
    result, ids = finished.result("a"), finished.files["a"].ids
    header, *lines = ids.read_text().splitlines(keepends=True)

    def clusters(path):
        return cluster_frame(result, read_row_map(path), "a.ids").rows()

    (tmp_path / "short.ids").write_text("".join([header, *lines[1:]]))
    for path in (tmp_path / "short.ids", encoding(tmp_path / "again.enc", 0).ids):
        with pytest.raises(BloomlinkError, match=r"a\.ids is the row map of another encoding"):
            clusters(path)
    assert not (tmp_path / "out.csv").exists()
    (tmp_path / "sorted.ids").write_text("".join([header, *sorted(lines)]))
    assert clusters(tmp_path / "sorted.ids") == sorted(clusters(ids))


def test_fetch_does_not_overwrite_its_own_map(finished, tmp_path):
    ids = shutil.copy(finished.files["a"].ids, tmp_path)
    said = fail("owner", "fetch", "--invite", finished.invite("a"), "--ids", ids, "--out", ids)
    assert "would replace an input" in said


def test_a_damaged_or_truncated_file_is_named_and_does_not_count(linker):
    project = linker.project(rows=20_000)
    path = project.files["a"].path
    content = path.read_bytes()
    path.write_bytes(content[:-1_000] + bytes(8) + content[-992:])
    with pytest.raises(BloomlinkError, match=r"a\.enc is damaged"):
        project.submit("a")
    path.write_bytes(content[:-100_000])
    assert f"{path} is truncated" in fail(*project.submit_arguments("a"))
    assert project.client("a").status().waiting_for == ["a", "b"]


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b'token = "x"', b"address = 5"])
def test_a_file_that_is_no_invite_is_refused(tmp_path, content):
    (tmp_path / "a.invite").write_bytes(content)
    with pytest.raises(BloomlinkError, match="not a complete invite"):
        load_invite(tmp_path / "a.invite")


def test_a_linker_that_is_down_gets_one_message(tmp_path):
    with Linker(tmp_path) as stopped:
        project = stopped.project()
    said = fail(*project.submit_arguments("a"), "--retry-for", 0)
    assert said.startswith(f"Error: Cannot reach the linker at {stopped.address}")
    assert said.count("\n") == 1
