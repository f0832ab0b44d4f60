"""The operator's commands, logs and metrics."""

import json
import shutil
import sqlite3
import stat
import urllib.request
from contextlib import closing

import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_linker.service import lifecycle
from bloomlink_linker.service.endpoint import await_endpoint
from bloomlink_linker.service.launch import running_linker
from tests.commands import fail, succeed
from tests.linkers import Linker, clk_study


def test_create_writes_private_invites_and_never_replaces_one(linker, finished, tmp_path):
    options = ("--study", finished.study, "--party", "x", "--party", "y", "--invites", tmp_path)
    linker.succeed("project", "create", "first", *options, "--linkage", "average")
    assert stat.S_IMODE((tmp_path / "y.invite").stat().st_mode) == 0o600
    (tmp_path / "x.invite").unlink()
    assert "--force" in linker.fail("project", "create", "second", *options)
    assert [path.name for path in tmp_path.iterdir()] == ["y.invite"]
    assert load_invite(tmp_path / "y.invite").project == "first"
    projects = {p["name"]: p for p in json.loads(linker.succeed("project", "list", "--json"))}
    assert "second" not in projects
    assert projects["first"]["options"] == {"method": "average"}


@pytest.mark.parametrize(
    ("name", "parties", "days", "fault"),
    [
        ("../up", "ab", 1, "cannot name"),
        ("p", ["a/b"], 1, "cannot name"),
        ("p", "aA", 1, "same name"),
        ("p", [f"p{n}" for n in range(33)], 1, "1 to 32"),
        ("p", "ab", float("nan"), "--expires-in"),
    ],
)
def test_a_bad_plan_is_refused(linker, tmp_path, name, parties, days, fault):
    plan = lifecycle.Plan(name, clk_study(), parties, days)
    with pytest.raises(BloomlinkError, match=fault):
        lifecycle.create(*await_endpoint(linker.state), plan, tmp_path, force=False)
    assert not list(tmp_path.iterdir())


def test_a_new_cut_has_a_new_run_number_and_all_new_ids(linker):
    project = linker.project()
    project.submit()
    before = project.result("a")
    assert "run 2" in linker.succeed("project", "recut", project.name, "--threshold", 1)
    after = [project.result(party) for party in "ab"]
    ids = [set(map(bytes, result.cluster_ids)) for result in (before, *after)]
    assert (before.run, after[0].run) == (1, 2)
    assert len(set.union(*ids)) == 3 * 60  # no two filters are equal, so nothing links at 1
    linker.succeed("project", "recut", project.name, "--threshold", 0.8)
    project.check()


def test_a_report_is_json_or_a_page(linker, finished, tmp_path):
    assert json.loads(linker.succeed("project", "report", finished.name))["rows"] == 180
    linker.succeed("project", "report", finished.name, "--out", tmp_path / "report.html")
    assert "<html" in (tmp_path / "report.html").read_text()


def test_a_folder_or_a_port_serves_one_linker(linker, tmp_path):
    assert "Another linker is serving" in linker.fail("serve", "--listen", "127.0.0.1:0")
    assert "port is taken" in fail(
        "linker", "serve", "--state", tmp_path, "--listen", linker.address
    )


def test_a_newer_state_and_a_wrong_folder_are_refused(tmp_path):
    assert "not a linker's state folder" in fail("linker", "project", "list", "--state", tmp_path)
    with closing(sqlite3.connect(tmp_path / "linker.db")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "state version 99" in fail("linker", "project", "list", "--state", tmp_path)


def test_metrics_logs_and_a_clean_stop_that_loses_no_linkage(tmp_path):
    with Linker(tmp_path, "--metrics", "127.0.0.1:0") as linker:
        project = linker.project()
        project.submit("a")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{linker.events()[0]['metrics']}/metrics") as page:
            metrics = page.read().decode()
        assert 'bloomlink_projects{phase="waiting"} 1.0' in metrics
        assert "bloomlink_uploaded_rows_total 60.0" in metrics
        assert project.name not in metrics
        project.submit("b")
        assert linker.stop() == 0
    events = [entry["event"] for entry in linker.events()]
    assert events.count("upload_accepted") == 2 and events[-1] == "server_stopped"
    with running_linker(linker.state) as again:
        assert again.address == linker.address
        project.check()


def test_a_backup_of_a_running_linker_restores_results_uploads_and_invites(tmp_path):
    backup = tmp_path / "backup.zip"
    with Linker(tmp_path) as linker:
        done, waiting = linker.project(), linker.project()
        waiting.submit("a")
        done.submit()
        before = done.result("a")
        assert f"filters of {waiting.name}:" in linker.succeed("backup", "--out", backup)
        assert "not empty" in linker.fail("restore", backup)
    shutil.rmtree(linker.state)
    damaged = bytearray(backup.read_bytes())
    damaged[5_000] ^= 1
    (tmp_path / "damaged.zip").write_bytes(damaged)
    assert "damaged" in linker.fail("restore", tmp_path / "damaged.zip")
    assert not linker.state.exists()
    succeed("linker", "restore", backup, "--state", linker.state)
    with linker:
        assert (done.result("a").cluster_ids == before.cluster_ids).all()
        waiting.submit("b")
        waiting.check()


def test_a_report_replaces_only_a_report(linker, finished, tmp_path):
    report = ("project", "report", finished.name, "--out", tmp_path / "page.html")
    for _ in range(2):
        linker.succeed(*report)
    (tmp_path / "page.html").write_text("<!doctype html><title>Mine</title>")
    assert "--force" in linker.fail(*report)


def test_a_one_off_project_uses_no_run_number_again_after_a_restore(tmp_path):
    with Linker(tmp_path) as own:
        project = own.project()
        project.submit()
        project.check()
        own.succeed("backup", "--out", tmp_path / "backup.zip")
        own.stop()
        own.state = tmp_path / "restored"
        own.succeed("restore", tmp_path / "backup.zip")
        own.start()
        own.succeed("project", "recut", project.name)
        assert project.result("a").run == project.client("a").status().run > 2


@pytest.mark.parametrize("name", ["projects", "scratch"])
def test_a_server_does_not_take_over_a_folder_whose_files_it_would_delete(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "thesis.txt").write_text("mine")
    said = fail("linker", "serve", "--state", tmp_path, "--listen", "127.0.0.1:0")
    assert "new or empty folder" in said
    assert [path.name for path in tmp_path.rglob("*")] == [name, "thesis.txt"]
