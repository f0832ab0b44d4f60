"""Spark against the embedded engine, in one local session."""

import errno
import shutil

import numpy as np
import polars as pl
import pytest

import bloomlink
from bloomlink.evaluation import pairwise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.result_file import load_result
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.engines.spark import shards
from bloomlink_linker.engines.spark.engine import link_in
from bloomlink_linker.engines.spark.folder import Folder
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.engines.spark.uploads import Uploads
from bloomlink_linker.linkage.folders import recut_folder
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Method, Options, Search
from tests.recipients import Sitting, clusters, invented
from tests.sparks import needs_spark

pytestmark = needs_spark

FEW, FOREST = 3_000, 31_000


@pytest.fixture(scope="module")
def context():
    from bloomlink_common.spark.session import spark_context

    with spark_context("tests", None, 1) as started:
        yield started


@pytest.fixture
def both(context, tmp_path, monkeypatch):
    """Links on each engine. Spark gets several shards, however few the rows."""

    def link(study, paths, options):
        uploads = Uploads.checked(paths, study)
        monkeypatch.setattr(shards, "_SHARD_ROWS", uploads.starts[-1] // 3)
        link_uploads(paths, study, tmp_path / "embedded", options)
        link_in(context, uploads, study, tmp_path / "spark", options, 1)
        return Linkage.load(tmp_path / "embedded"), Linkage.load(tmp_path / "spark")

    return link


def untimed(linkage):
    return linkage.summary.model_dump(exclude={"run": {"seconds"}})


@pytest.mark.parametrize(
    ("scheme", "rows", "xor", "options"),
    [
        ("anchored", FEW, None, Options()),
        ("diffused", FOREST, 4, Options(recall=0.9)),
        ("clk", FOREST, None, Options()),
        ("clk", FEW, None, Options(Search.TREE, method=Method.SINGLE, threshold=0.8)),
        ("rlb", FEW, None, Options(Search.EXACT, method=Method.COMPLETE)),
        ("abf", FOREST, None, Options()),
    ],
)
def test_clusters_dendrogram_and_report_are_the_embedded_engines(
    both, encoded, scheme, rows, xor, options
):
    embedded, spark = both(*encoded(scheme, rows, xor), options)
    assert 0.5 * rows < embedded.summary.clusters < 0.95 * rows
    assert embedded.run.parties[0].empty_rows
    assert np.array_equal(spark.labels, embedded.labels)
    assert np.array_equal(spark.dendrogram.height, embedded.dendrogram.height)
    assert untimed(spark) == untimed(embedded)


def test_results_hold_the_clusters_and_can_be_cut_again(both, encoded, tmp_path):
    study, paths = encoded("anchored", FEW, None)
    embedded, _ = both(study, paths, Options())
    names = [sorted(path.name for path in (tmp_path / e).iterdir()) for e in ("embedded", "spark")]
    assert names[0] == names[1]
    results = [load_result(tmp_path / "spark" / f"{party}.result") for party in paths]
    for party, result in zip(paths, results, strict=True):
        expected = load_result(tmp_path / "embedded" / f"{party}.result")
        assert np.array_equal(result.handles, expected.handles)
    ids = np.concatenate([result.cluster_ids for result in results])
    assert pairwise(np.unique(ids, axis=0, return_inverse=True)[1], embedded.labels).f1 == 1
    stricter = recut_folder(tmp_path / "spark", 0.99, tmp_path / "recut")
    assert np.array_equal(stricter.labels, embedded.recut(0.99).labels)


@pytest.mark.parametrize(("scheme", "most"), [("anchored", 2_000), ("clk", 10_000)])
def test_small_partitions_and_a_sample_give_nearly_the_same_clusters(both, encoded, scheme, most):
    embedded, spark = both(*encoded(scheme, FOREST, None), Options(partition_rows=most))
    assert pairwise(spark.labels, embedded.labels).f1 > 0.99
    if scheme == "anchored":
        assert spark.run.search == embedded.run.search
        assert spark.run.search.candidates > 2 * most  # so the scorer saw only some
    else:
        assert spark.run.search.recall >= Options.recall


@pytest.mark.parametrize("fault", ["damaged", "same encoded file"])
def test_a_bad_upload_is_refused_in_the_usual_words(context, encoded, tmp_path, fault):
    study, paths = encoded("clk", FEW, None)
    bad = shutil.copy(paths["a"], tmp_path / "b.enc")
    if fault == "damaged":
        content = bytearray(bad.read_bytes())
        content[len(content) // 2] ^= 1
        bad.write_bytes(content)
    uploads = Uploads.checked({"a": paths["a"], "b": bad}, study)
    with pytest.raises(BloomlinkError, match=f"b.enc is.* {fault}"):
        link_in(context, uploads, study, tmp_path / "out", Options(), 1)
    assert not (tmp_path / "out").exists()


def test_one_tiny_party_is_deduplicated(both, encoded):
    study, paths = encoded("anchored", FEW, None)
    embedded, spark = both(study, {"c": paths["c"]}, Options())
    assert np.array_equal(spark.labels, embedded.labels)


def test_executors_that_cannot_see_the_folder_say_so(context, tmp_path):
    with pytest.raises(BloomlinkError, match=r"executor cannot see .*unshared"):
        Tasks(context, Folder(tmp_path / "unshared")).once("Looking", lambda: None)


def test_a_full_disk_on_an_executor_is_a_full_disk_on_the_driver(context, tmp_path):
    def fill():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError) as failure:
        Tasks(context, Folder(tmp_path)).once("Writing", fill)
    assert failure.value.errno == errno.ENOSPC


def test_the_analyst_gets_the_same_rows_and_qualities_from_either_engine(both, tmp_path):
    sitting = Sitting.of(tmp_path, invented()[0], cohort="registry")
    both(sitting.study, sitting.uploads, Options())
    results = (tmp_path / engine / "recipient.result" for engine in ("embedded", "spark"))
    embedded, spark = (
        pl.concat(bloomlink.merge(sitting.payloads, sitting.key, result=result).values())
        for result in results
    )
    assert clusters(embedded) == clusters(spark)
    assert embedded.drop("person_id").sort("note").equals(spark.drop("person_id").sort("note"))
