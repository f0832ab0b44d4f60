"""The commands, on a real standalone master with two workers."""

import subprocess

import numpy as np
import pytest

from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Options
from tests.commands import command_line
from tests.linkers import Linker, _holds_any, eventually
from tests.sparks import contents, needs_spark, running_cluster

pytestmark = needs_spark


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    yield from running_cluster(tmp_path_factory, workers=2)


def test_losing_a_worker_changes_nothing(cluster, encoded, tmp_path):
    study, paths = encoded("clk", 31_000, None)
    link_uploads(paths, study, tmp_path / "embedded", Options())
    files = (*paths.values(), "--study", paths["a"].with_name("study.toml"))
    engine = ("--engine", "spark", "--master", cluster.url)
    line = command_line("linker", "link", *files, "--out", tmp_path / "spark", *engine)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as link:
        eventually(lambda: link.poll() or any(tmp_path.glob("spark/.spark-*/*-tree-*")), 500)
        cluster.workers[0].kill()
        assert not (tmp_path / "spark" / "a.result").exists()
        output, errors = link.communicate(timeout=500)
    assert (link.returncode, errors) == (0, "")
    assert "clusters" in output
    assert "Finished task" in "".join(map(str, contents(cluster.folder / "worker-0").values()))
    spark, embedded = Linkage.load(tmp_path / "spark"), Linkage.load(tmp_path / "embedded")
    assert np.array_equal(spark.labels, embedded.labels)
    assert not list(tmp_path.glob("spark/.*"))


def test_the_service_links_on_spark_and_leaves_no_filter_anywhere(cluster, tmp_path):
    with Linker(tmp_path, "--engine", "spark", "--master", cluster.url) as linker:
        before = cluster.master.log.read_text().count("Registered app")
        project = linker.project("ab")
        project.submit()
        eventually(lambda: any(linker.state.glob("scratch/*/.spark-*/words")), 500)
        assert project.files_with_filters()
        project.check()
        assert cluster.master.log.read_text().count("Registered app") == before + 1
        assert not project.files_with_filters()
    words = np.concatenate([file.words.ravel() for file in project.files.values()])
    assert not [path for path in cluster.folder.rglob("*") if _holds_any(path, words)]
