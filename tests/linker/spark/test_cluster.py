"""The commands, on a real standalone master whose two workers see none of the driver's files."""

import subprocess

import numpy as np
import pytest

from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Options
from tests.commands import command_line, fail
from tests.linkers import Linker, _holds_any, eventually
from tests.sparks import needs_s3, needs_spark, running_cluster, running_store

pytestmark = needs_spark


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    yield from running_cluster(tmp_path_factory, workers=2)


@pytest.fixture
def store(tmp_path_factory):
    yield from running_store(tmp_path_factory)


@needs_s3
def test_urls_are_linked_although_a_worker_is_lost(cluster, store, encoded, tmp_path, monkeypatch):
    from pyarrow import fs

    study, paths = encoded("anchored", 3_000, None)
    link_uploads(paths, study, tmp_path / "embedded", Options())
    for path in (*paths.values(), paths["a"].with_name("study.toml")):
        fs.copy_files(str(path), f"linkage/{path.name}", destination_filesystem=store)
    link = ("linker", "link", *(f"s3://linkage/{party}.enc" for party in paths))
    link += ("--study", "s3://linkage/study.toml", "--out", "s3://linkage/out")
    link += ("--engine", "spark", "--master", cluster.url, "--partition-rows", 1_400)
    doomed = cluster.workers[0]
    earlier = {*doomed.log.parent.glob("work/*")}
    with subprocess.Popen(command_line(*link), stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: process.poll() or {*doomed.log.parent.glob("work/*")} - earlier, 500)
        eventually(lambda: process.poll() is not None or doomed.finished_tasks() >= 8, 500)
        doomed.kill()
        assert store.get_file_info("linkage/out/a.result").size is None
        assert (process.communicate(timeout=500)[1], process.returncode) == ("", 0)
    (tmp_path / "spark").mkdir()
    fs.copy_files("linkage/out", str(tmp_path / "spark"), store)
    spark, embedded = Linkage.load(tmp_path / "spark"), Linkage.load(tmp_path / "embedded")
    assert np.array_equal(spark.labels, embedded.labels)
    # No executor looked for a shuffle in the other's folder.
    assert not [log for log in cluster.folder.rglob("stderr") if "NoSuchFile" in log.read_text()]

    assert "s3://linkage/out/a.result already exists" in fail(*link)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistaken")
    assert "s3://linkage/study.toml: " in (refusal := fail(*link)) and "mistaken" not in refusal


def test_the_service_sends_its_uploads_and_no_scratch_file_shows_a_filter(cluster, tmp_path):
    with Linker(tmp_path, "--engine", "spark", "--master", cluster.url) as linker:
        project, earlier = linker.project("ab"), {*cluster.folder.rglob("shuffle_*.data")}
        words = np.concatenate([file.words.ravel() for file in project.files.values()])
        project.submit()
        eventually(lambda: len({*cluster.folder.rglob("shuffle_*.data")} - earlier) > 3, 500)
        assert not [path for path in cluster.folder.rglob("*") if _holds_any(path, words)]
        project.check()
        assert not project.files_with_filters()
