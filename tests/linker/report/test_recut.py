"""`linker recut` on the folder of `linker link`."""

import json
import shutil

import polars as pl
import pytest

import bloomlink
from tests.commands import fail, succeed

pytestmark = pytest.mark.filterwarnings("ignore:a curious linker")


@pytest.fixture(scope="module")
def first(files):
    study = bloomlink.draft(files / "a.csv", scheme="clk", out=files / "study.toml")
    secret = bloomlink.new_secret(files / "secret.key")
    encoded = [files / f"{party}.enc" for party in "ab"]
    for path in encoded:
        bloomlink.encode(path.with_suffix(".csv"), study, secret, path)
    succeed("linker", "link", *encoded, "--study", files / "study.toml", "--out", files / "first")
    for path in encoded:
        path.unlink()
    return files / "first"


def clusters(files, folder):
    return pl.concat(
        bloomlink.fetch(files / f"{p}.csv", files / f"{p}.ids", result=folder / f"{p}.result")
        for p in "ab"
    )["cluster_id"]


def test_a_higher_cut_only_splits_clusters_and_renames_them_all(files, first, tmp_path):
    succeed("linker", "recut", first, "--threshold", 0.99, "--out", tmp_path)
    both = pl.DataFrame({"old": clusters(files, first), "new": clusters(files, tmp_path)})
    assert both["old"].n_unique() < both["new"].n_unique() == both.n_unique()
    assert not set(both["old"]) & set(both["new"])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["threshold"], summary["clusters"]) == (0.99, both["new"].n_unique())
    assert "cut 0.99" in (tmp_path / "report.html").read_text(encoding="utf-8")

    succeed("linker", "recut", tmp_path, "--out", tmp_path)
    again = pl.DataFrame({"old": both["old"], "new": clusters(files, tmp_path)})
    assert again["old"].n_unique() == again["new"].n_unique() == again.n_unique()


@pytest.mark.parametrize(
    ("lost", "threshold", "message"),
    [(None, 0.001, "no merge below"), ("b.result", 0.9, "is missing"), ("run.json", 0.9, "no run")],
)
def test_a_recut_that_cannot_be_done_writes_nothing(first, tmp_path, lost, threshold, message):
    folder = shutil.copytree(first, tmp_path / "run", ignore=lambda *_: [lost])
    out = tmp_path / "out"
    assert message in fail("linker", "recut", folder, "--threshold", threshold, "--out", out)
    assert not out.exists()


@pytest.mark.parametrize("command", ["linker", "bloomlink"])
@pytest.mark.parametrize("maker", ["link", "integrate"])
def test_both_commands_cut_a_folder_of_row_ids_again(files, maker, command, tmp_path):
    parties, run, out = [files / "a.csv", files / "b.csv"], tmp_path / "run", tmp_path / "out"
    succeed("bloomlink", maker, *parties, "--out", run)
    succeed(command, "recut", run, "--threshold", 0.99, "--out", out)
    old, new = (pl.read_csv(folder / "a.csv") for folder in (run, out))
    assert new["id"].equals(old["id"])
    expected = getattr(bloomlink, maker)(parties).recut(0.99)["a"]["cluster_id"]
    assert new["cluster_id"].to_list() == expected.to_list() != old["cluster_id"].to_list()
    said = succeed("bloomlink", "evaluate", out, "--truth", files / "truth.csv", "--json")
    assert json.loads(said)["search"]["pairs_completeness"] > 0.9
