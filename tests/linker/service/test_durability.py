"""Kills and crowds. BLOOMLINK_FULL_TESTS=1 runs them at full size."""

import contextlib
import itertools
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.commands import command_line, succeed
from tests.linkers import FULL_SIZE, Linker, assert_true_clusters, eventually, read_clusters

KILLS = 50 if FULL_SIZE else 4
PROJECTS, PARTIES = (20, "abcde") if FULL_SIZE else (2, "ab")


def clusters_of(project):
    return [
        row for party in project.files for row in read_clusters(project.folder / f"{party}.csv")
    ]


class Owner:
    """Submits until that is acknowledged and never again, then fetches."""

    def __init__(self, project, party):
        self.party, self.acknowledged = party, False
        self._steps = [project.submit_arguments(party), project.fetch_arguments(party)]
        self.process = self._start()

    def _start(self):
        command = command_line(*self._steps[0], "--retry-for", 300)
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def finished(self):
        if self._steps and (status := self.process.poll()) is not None:
            said = self.process.communicate()[1]
            assert status in (0, -signal.SIGKILL), said
            if status == 0:
                self.acknowledged = True
                self._steps.pop(0)
            if self._steps:
                self.process = self._start()
        return not self._steps


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="needs Linux")
def test_a_job_dies_with_its_server_and_a_killed_linkage_runs_again(tmp_path):
    def running(job):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{job}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    def writing_end():
        with contextlib.suppress(OSError):  # until the job reads
            return os.fdopen(os.open(stored, os.O_WRONLY | os.O_NONBLOCK), "wb")

    with Linker(tmp_path) as linker:
        project = linker.project()
        project.submit("a")
        # Nothing ever writes to this pipe, so a job that reads it can end only by being stopped.
        (stored,) = linker.state.rglob("*.enc")
        stored.unlink()
        os.mkfifo(stored)
        project.submit("b")
        (first,) = eventually(linker.jobs)
        os.kill(first, signal.SIGKILL)
        (second,) = eventually(lambda: set(linker.jobs()) - {first})
        with eventually(writing_end):
            linker.kill()
            eventually(lambda: not running(second))
        stored.unlink()
        stored.write_bytes(project.files["a"].path.read_bytes())
        linker.start()
        project.check()
        assert not project.files_with_filters()


def test_kills_at_random_moments_lose_nothing_acknowledged(tmp_path):
    rng, kills, results = random.Random(6), 0, {}
    with Linker(tmp_path) as linker:
        while kills < KILLS:
            project = linker.project("ab", rows=20_000 if FULL_SIZE else 500)
            owners = [Owner(project, party) for party in project.files]
            budget = min(KILLS, kills + rng.randint(4, 6))
            try:
                for step in itertools.count():
                    assert step < 30_000, "the project never finished"
                    if sum(owner.finished() for owner in owners) == len(owners):
                        break
                    time.sleep(0.02)
                    if kills == budget or rng.random() > 0.03:
                        continue
                    kills += 1
                    if kills % 3 == 0:
                        rng.choice(
                            [o for o in owners if o.process.returncode is None]
                        ).process.kill()
                        continue
                    linker.kill()
                    linker.start()
                    waiting_for = project.client("a").status().waiting_for
                    assert not [o for o in owners if o.acknowledged and o.party in waiting_for]
            finally:
                for owner in owners:
                    owner.process.kill()
            results[project] = clusters_of(project)
            assert_true_clusters(results[project])
        linker.kill()
        linker.start()
        for project, rows in results.items():
            again = [
                c.tobytes().hex() for p in project.files for c in project.result(p).cluster_ids
            ]
            assert again == [cluster for _, cluster in rows]
        assert not project.files_with_filters()


def test_many_projects_at_once_all_finish_correctly(linker):
    def take_part(project, party):
        succeed(*project.submit_arguments(party))
        succeed(*project.fetch_arguments(party))

    projects = [linker.project(PARTIES, rows=100 + number) for number in range(PROJECTS)]
    with ThreadPoolExecutor(PROJECTS * len(PARTIES)) as pool:
        list(pool.map(take_part, *zip(*itertools.product(projects, PARTIES), strict=True)))
    for project in projects:
        assert len(clusters_of(project)) == sum(len(f.people) for f in project.files.values())
        assert_true_clusters(clusters_of(project))
