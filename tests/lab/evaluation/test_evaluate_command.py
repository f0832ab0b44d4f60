import json
import shutil

import polars as pl
import pytest

from bloomlink.synth import Recipe
from bloomlink.synth.population import write_population
from tests.commands import fail, succeed

TRUTH = "party,id,entity\na,1,x\na,2,y\nb,1,x\nb,02,y\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("population")
    write_population(Recipe((500, 500)), made)
    succeed("bloomlink", "link", "a.csv", "b.csv", "--out", "link", cwd=made)
    return made


def evaluate(folder, *arguments):
    options = ["--truth", "truth.csv", "--json"]
    return json.loads(succeed("bloomlink", "evaluate", *arguments, *options, cwd=folder))


@pytest.fixture
def fetched(tmp_path):
    (tmp_path / "truth.csv").write_text(TRUTH)
    (tmp_path / "a.clusters.csv").write_text("id,cluster_id\n1,f0\n2,f1\n")
    (tmp_path / "b.csv").write_text("id,cluster_id\n02,f2\n1,f0\n")
    return tmp_path


def test_fetched_files_are_scored_by_party_and_id(fetched):
    found = evaluate(fetched, "b.csv", "a.clusters.csv")
    assert (found["pairs"]["precision"], found["pairs"]["recall"]) == (1, 0.5)
    assert found["clusters"]["completeness"] == 0.5
    assert "best_cut" not in found


def test_the_folder_of_a_linkage_also_gives_its_curve_and_its_search(folder):
    found = evaluate(folder, "link", "--curve", "curve.csv")
    assert 0.9 < found["pairs"]["f1"] <= found["best_cut"]["f1"]
    assert pl.read_csv(folder / "curve.csv")["f1"].max() == found["best_cut"]["f1"]
    assert 0.99 < found["search"]["reduction_ratio"] < 1


def test_the_best_cut_of_an_integration_is_a_distance(folder):
    method = ["--distance", "EDall", "--algorithm", "bia", "--threshold", 1]
    succeed("bloomlink", "integrate", "a.csv", "b.csv", "--out", "plain", *method, cwd=folder)
    found = evaluate(folder, "plain")
    assert found["best_cut"]["threshold"] >= 1
    assert found["best_cut"]["f1"] >= found["pairs"]["f1"] > 0.5


def test_a_sorted_cluster_file_voids_the_dendrogram(folder):
    shutil.copytree(folder / "link", folder / "sorted")
    pl.read_csv(folder / "link/a.csv").reverse().write_csv(folder / "sorted/a.csv")
    assert "were changed" in fail(
        "bloomlink", "evaluate", "sorted", "--truth", "truth.csv", cwd=folder
    )


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        (TRUTH.replace("b,02", "b,2"), [], "Row 1 of party b is not in"),
        (TRUTH + "b,1,z\n", [], "listed twice"),
        ("id,entity\n1,x\n", [], "lacks a column"),
        (TRUTH, ["--curve", "truth.csv"], "would replace an input"),
        (TRUTH, ["--curve", "curve.csv"], "needs a dendrogram"),
    ],
)
def test_bad_input_is_refused(fetched, truth, options, message):
    (fetched / "truth.csv").write_text(truth)
    arguments = ["b.csv", "--truth", "truth.csv", *options]
    assert message in fail("bloomlink", "evaluate", *arguments, cwd=fetched)
    assert (fetched / "truth.csv").read_text() == truth
