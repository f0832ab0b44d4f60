"""A command that is stopped leaves no part of a file, and no filter, behind for long."""

import os
import signal
import subprocess

import pytest

from bloomlink_common.runtime.outputs import written
from tests.commands import command_line, succeed
from tests.linkers import Linker, eventually
from tests.owner.encoding.examples import invent, owner_files, study_of


def stopped_while(condition, number, *line):
    """Run a command, and send it a signal as soon as a condition holds."""
    with subprocess.Popen(command_line(*line), stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: condition() or process.poll() is not None)
            process.send_signal(number)
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode in (-number, 128 + number), said
    assert "Traceback" not in said


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_export_leaves_nothing_that_outlasts_the_next(tmp_path, number):
    files = owner_files(tmp_path, study_of("clk"), invent(3))
    succeed("owner", "encode", *files, "--out", tmp_path / "a.enc")
    os.mkfifo(slow := tmp_path / "slow.enc")  # reading it waits, with the output half written
    out = ("--out", tmp_path / "a.json")
    stopped_while(lambda: [*tmp_path.glob(".*")], number, "owner", "export", slow, *out)
    if number == signal.SIGKILL:
        succeed("owner", "export", tmp_path / "a.enc", *out)
    assert not [*tmp_path.glob(".*")]


def test_work_in_progress_is_not_taken_for_abandoned(tmp_path):
    with written(tmp_path / "a") as first:
        first.write(b"first")
        with written(tmp_path / "a") as second:
            second.write(b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_deleting_a_project_deletes_what_a_stopped_recut_left(tmp_path):
    with Linker(tmp_path) as linker:
        project = linker.project()
        project.submit()
        project.check()
        scratch = linker.state / "scratch"
        (stored,) = linker.state.glob("projects/*/run-1/rows.npz")
        stored.unlink()
        os.mkfifo(stored)  # the recut waits here, with its folder in scratch
        recut = ("linker", "project", "recut", project.name, "--state", linker.state)
        for number, left in [(signal.SIGTERM, 0), (signal.SIGKILL, 1)]:
            stopped_while(lambda: [*scratch.iterdir()], number, *recut)
            assert len([*scratch.iterdir()]) == left
        linker.succeed("project", "delete", project.name)
        assert not [*scratch.iterdir()]
