"""Spark against the embedded engine, in a local session that the caller owns."""

import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import bloomlink
from bloomlink.evaluation import pairwise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats import upload_rules
from bloomlink_common.formats.encoded_file import Batch, open_encoded, write_encoded
from bloomlink_common.formats.result_file import load_result
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.folders import recut_folder
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Method, Options, Search
from bloomlink_linker.summary import Summary
from tests.recipients import Sitting, clusters, invented
from tests.sparks import needs_spark

pytestmark = needs_spark

FEW, FOREST = 3_000, 31_000
SHARDED = Options(partition_rows=1_400)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def link(scratch):
    from bloomlink_common.spark.session import spark_session
    from bloomlink_linker.engines.spark import link_on_spark

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_DIRS", str(scratch))
        with spark_session("tests", "local[1]", None) as spark:
            yield lambda *arguments: link_on_spark(spark, *arguments)


@pytest.fixture
def both(link, tmp_path):
    def linked(study, paths, options):
        link_uploads(paths, study, tmp_path / "embedded", options)
        link(paths, study, tmp_path / "spark", options)
        spark = Linkage.load(tmp_path / "spark")
        # The shards' tallies add up to the summary of the files that were written.
        written = Summary.model_validate_json((tmp_path / "spark" / "summary.json").read_bytes())
        assert written == spark.summary
        return Linkage.load(tmp_path / "embedded"), spark

    return linked


@pytest.mark.parametrize(
    ("scheme", "xor", "options"),
    [
        ("anchored", None, SHARDED),
        ("diffused", 4, replace(SHARDED, method=Method.COMPLETE)),
        ("abf", None, SHARDED),
        ("clk", None, replace(SHARDED, method=Method.SINGLE, threshold=0.72)),
        ("rlb", None, Options()),
    ],
)
def test_the_clusters_and_their_heights_are_the_embedded_engines(
    both, encoded, scheme, xor, options
):
    study, paths = encoded(scheme, FEW, xor)
    with open_encoded(paths["a"]) as upload:
        assert upload.header.variants > 100
    embedded, spark = both(study, paths, options)
    assert 0.3 * FEW < embedded.summary.clusters < 0.95 * FEW
    assert embedded.run.parties[0].empty_rows
    assert np.array_equal(spark.labels, embedded.labels)
    assert np.array_equal(spark.dendrogram.height, embedded.dendrogram.height)
    assert (spark.run.parties, spark.run.unseen) == (embedded.run.parties, embedded.run.unseen)
    assert spark.run.observed.agreement == embedded.run.observed.agreement


def test_a_forest_in_partitions_reaches_its_recall_and_nearly_the_same_clusters(both, encoded):
    embedded, spark = both(*encoded("clk", FOREST, None), Options(partition_rows=20_000))
    assert spark.run.search.trees and spark.run.search.recall >= Options.recall
    assert pairwise(spark.labels, embedded.labels).f1 > 0.99


def test_the_papers_tree_in_partitions_finds_nearly_as_many_links(both, encoded):
    embedded, spark = both(*encoded("clk", FEW, None), Options(Search.TREE, partition_rows=2_000))
    assert spark.run.search.recall is None
    assert spark.summary.links > 0.85 * embedded.summary.links


def test_a_model_of_a_sample_gives_results_that_can_be_cut_again(
    both, encoded, scratch, tmp_path, monkeypatch
):
    monkeypatch.setattr("bloomlink_linker.engines.spark.field_model.FITTED_PAIRS", 500)
    study, paths = encoded("anchored", FEW, None)
    embedded, spark = both(study, paths, SHARDED)
    assert spark.run.search.candidates > 700
    assert pairwise(spark.labels, embedded.labels).f1 > 0.98
    names = [sorted(path.name for path in (tmp_path / e).iterdir()) for e in ("embedded", "spark")]
    assert names[0] == names[1]
    results = [load_result(tmp_path / "spark" / f"{party}.result") for party in paths]
    for party, result in zip(paths, results, strict=True):
        expected = load_result(tmp_path / "embedded" / f"{party}.result")
        assert np.array_equal(result.handles, expected.handles)
    ids = np.concatenate([result.cluster_ids for result in results])
    assert pairwise(np.unique(ids, axis=0, return_inverse=True)[1], spark.labels).f1 == 1
    assert abs(np.unpackbits(ids, axis=1).mean(axis=0) - 0.5).max() < 0.1
    stricter = recut_folder(tmp_path / "spark", 0.99, tmp_path / "recut")
    assert stricter.summary.clusters > spark.summary.clusters
    assert not [*scratch.rglob("shuffle_*")]


@pytest.mark.parametrize("fault", ["damaged", "same encoded file", "same handle"])
def test_a_bad_upload_is_refused_in_the_usual_words(link, encoded, tmp_path, fault, monkeypatch):
    study, paths = encoded("clk", FEW, None)
    bad = shutil.copy(paths["a"], tmp_path / "b.enc")
    if fault == "damaged":
        content = bytearray(bad.read_bytes())
        content[len(content) // 2] ^= 1
        bad.write_bytes(content)
    elif fault == "same handle":
        with open_encoded(paths["b"]) as upload, bad.open("wb") as file:
            first, *rest = upload.batches()
            handles = first.handles.copy()
            handles[0] = handles[900]
            monkeypatch.setattr(upload_rules, "checked_handles", lambda *_: None)
            write_encoded(file, upload.header, [Batch(handles, first.words), *rest])
    with pytest.raises(BloomlinkError, match=f"^[^\n]*b.enc .*{fault}"):
        link([paths["a"], bad], study, tmp_path / "out", SHARDED)
    assert not (tmp_path / "out").exists()


def test_shards_with_no_node_are_harmless(both, encoded):
    study, paths = encoded("clk", FEW, None)
    embedded, spark = both(study, {"d": paths["a"].with_name("d.enc")}, Options(partition_rows=2))
    assert np.array_equal(spark.labels, embedded.labels)


def test_the_analyst_gets_the_same_rows_and_qualities_from_either_engine(both, tmp_path):
    sitting = Sitting.of(tmp_path, frames := invented()[0], cohort="registry")
    rows = sum(map(len, frames.values()))
    both(sitting.study, sitting.uploads, Options(partition_rows=rows * 2 // 3))
    recut_folder(tmp_path / "spark", None, tmp_path / "recut")
    embedded, *others = (
        pl.concat(bloomlink.merge(sitting.payloads, sitting.key, result=result).values())
        for result in (
            tmp_path / run / "recipient.result" for run in ("embedded", "spark", "recut")
        )
    )
    for other in others:
        assert clusters(embedded) == clusters(other)
        assert embedded.drop("person_id").sort("note").equals(other.drop("person_id").sort("note"))


def test_a_failing_task_is_reported_by_its_cause_and_a_session_without_encryption_too(link):
    from pyspark.sql import SparkSession

    from bloomlink_common.spark.session import borrowed

    def fill(_):
        raise OSError(28, "No space left on device")

    spark = SparkSession.getActiveSession()
    spark.sparkContext._conf.set("spark.io.encryption.enabled", "false")
    with (
        pytest.warns(UserWarning, match="spark.io.encryption.enabled"),
        pytest.raises(BloomlinkError, match=r"Spark failed: OSError: .*No space left"),
        borrowed(spark) as (context, _),
    ):
        context.range(1).foreach(fill)
    spark.sparkContext._conf.set("spark.io.encryption.enabled", "true")
