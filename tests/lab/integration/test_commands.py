"""`bloomlink integrate`, `train`, `recut` and `dendrogram`, as a user runs them."""

import json
import re
import shutil
from xml.etree import ElementTree

import polars as pl
import pytest

from bloomlink.integration.earlier_run import Facts
from bloomlink.integration.picture import picture
from bloomlink.integration.pipeline import integrate
from bloomlink.integration.settings import Algorithm, Combination, Distance, Settings
from bloomlink.papers.mi_data import health_records
from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_owner.reading import open_table
from tests.commands import fail, succeed


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return health_records(800).write(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="module")
def three(files, tmp_path_factory):
    """The result of BIA on the first three files."""
    out = tmp_path_factory.mktemp("three")
    options = ["--distance", "RDED", "--algorithm", "bia", "--threshold", 1, "--out", out]
    succeed("bloomlink", "integrate", *files[:3], *options)
    return out


def tables(files):
    return {path.stem: open_table(path) for path in files}


def clusters(folder, parties="abc"):
    return pl.concat(pl.read_csv(folder / f"{party}.csv") for party in parties)


def test_it_writes_each_rows_cluster_and_scores_itself_beside_exact_matching(files, tmp_path):
    truth = files[0].with_name("truth.csv")
    said = succeed("bloomlink", "integrate", *files, "--out", tmp_path, "--truth", truth)
    written = clusters(tmp_path, "abcd")
    assert written.columns == ["id", "cluster_id"]
    assert written["id"].equals(pl.read_csv(truth)["id"])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["truth"]["f1"] > 0.99 > summary["exact"]["f1"]
    assert summary["clusters"] == written["cluster_id"].n_unique()
    assert "Exact matching" in said
    assert written["cluster_id"].to_list() == integrate(tables(files)).labels.tolist()
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir()).lower()
    assert max(pl.read_csv(files[0])["last_name"], key=len).lower().encode() not in stored


def test_a_stored_dendrogram_is_cut_again_as_a_new_run_would_cut_it(files, three, tmp_path):
    succeed("bloomlink", "recut", three, "--threshold", 8, "--out", tmp_path)
    fresh = integrate(tables(files[:3]), Settings(Combination.RDED, threshold=8))
    assert clusters(tmp_path)["cluster_id"].to_list() == fresh.labels.tolist()
    assert not clusters(tmp_path).equals(clusters(three))
    assert Clustered.load(tmp_path).linkage.threshold == 8


def test_added_rows_join_the_earlier_clusters_under_their_old_ids(files, three, tmp_path):
    succeed("bloomlink", "integrate", *files[::-1], "--earlier", three, "--out", tmp_path)
    assert clusters(tmp_path).equals(clusters(three))
    assert (
        clusters(tmp_path, "d")["cluster_id"].is_in(clusters(three)["cluster_id"].to_list()).mean()
        > 0.9
    )
    assert Facts.of(Clustered.load(tmp_path)).compared < Facts.of(Clustered.load(three)).compared


def test_cluster_ids_also_last_under_the_learned_distance(files):
    earlier = integrate(tables(files[1:]))
    added = integrate(tables(files), earlier=earlier)
    assert (added.labels[200:] == earlier.labels).mean() > 0.99


def test_adding_is_refused_when_the_earlier_result_no_longer_holds(files, three):
    earlier, given = Clustered.load(three), tables(files)
    changed = pl.read_csv(files[0]).with_columns(pl.col("last_name").shift())
    with pytest.raises(BloomlinkError, match="have changed"):
        integrate(given | {"a": open_table(changed)}, earlier=earlier)
    with pytest.raises(BloomlinkError, match="Give all its files again"):
        integrate(tables(files[3:]), earlier=earlier)
    with pytest.raises(BloomlinkError, match="fixes the distance"):
        integrate(given, Settings(Combination.PDED), earlier)


def test_a_result_whose_files_were_sorted_is_not_cut_again(three, tmp_path):
    folder = shutil.copytree(three, tmp_path / "copy")
    pl.read_csv(folder / "a.csv").sort("cluster_id").write_csv(folder / "a.csv")
    said = fail("bloomlink", "recut", folder, "--threshold", 2, "--out", tmp_path / "out")
    assert "were changed" in said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("algorithm", "remedy"), [(Algorithm.PCD, "up to 1"), (Algorithm.TPA, "keeps no dendrogram")]
)
def test_a_cut_that_the_run_did_not_keep_is_refused(files, algorithm, remedy):
    with pytest.raises(BloomlinkError, match=remedy):
        integrate(tables(files), Settings(algorithm=algorithm, threshold=1)).recut(2)


def test_the_picture_shows_a_clusters_rows_as_text(tmp_path):
    ids = ["<script>&", "two", "three", "other"]
    names = {"first_name": ["Ada", "Ada", "Adah", "Bo"], "last_name": ["Quist"] * 3 + ["Lindqvist"]}
    table = open_table(pl.DataFrame({"id": ids} | names))
    integrate({"a": table}, Settings(algorithm=Algorithm.PCD, threshold=2)).save(tmp_path)
    succeed("bloomlink", "dendrogram", tmp_path, "--cluster", 0, "--out", tmp_path / "0.svg")
    drawn = list(ElementTree.parse(tmp_path / "0.svg").getroot())
    assert {part.text for part in drawn if "a: " in (part.text or "")} == {
        f"a: {name}" for name in ids[:3]
    }
    assert sum("H" in part.get("d", "") for part in drawn) == 2


def test_the_picture_keeps_long_ids_parts_sure_rows_and_names_the_real_threshold(files):
    party = "a_long_name_" * 5
    result = integrate({party: open_table(files[0]), "copy": open_table(files[0])}).recut(0.9)
    drawn = list(ElementTree.fromstring(picture(result, result.labels[0])))
    texts = [part.text for part in drawn if part.text]
    assert f"{party}: {result.ids[party][0]}" in texts
    assert texts[texts.index("threshold") - 1] == "0.9"
    merges = [re.match(r"M(\S+) \S+H(\S+)V", part.get("d", "")) for part in drawn]
    assert float([*filter(None, merges)][-1][2]) > float([*filter(None, merges)][-1][1]) + 10


def test_training_finds_a_threshold_that_holds_on_every_fold(files):
    truth = files[0].with_name("truth.csv")
    said = succeed(
        "bloomlink", "train", *files, "--truth", truth, "--distance", "RDED", "--folds", 3
    )
    accuracies = [float(share) for share in re.findall(r"accuracy ([\d.]+)%", said)]
    assert len(accuracies) == 4
    assert min(accuracies) > 90
    assert 1 <= float(re.search(r"--threshold ([\d.]+)", said)[1]) <= 6


def test_a_job_too_large_for_all_pairs_is_refused_with_the_algorithm_to_use(tmp_path):
    rows = "Ada,Quist\n" * (limits.MAX_ALL_PAIRS_ROWS + 1)
    (tmp_path / "a.csv").write_text(f"first_name,last_name\n{rows}")
    out = tmp_path / "out"
    said = fail("bloomlink", "integrate", tmp_path / "a.csv", "--algorithm", "bia", "--out", out)
    assert "--algorithm tpa" in said
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--weight", "given"], "FIELD=NUMBER"),
        (["--weight", "given=nan"], "0 or more"),
        (["--compare", "given=soundex"], "phonetic"),
        (["--threshold", "2"], "--distance"),
        (["--algorithm", "bia", "--fced"], "IDS or TPA"),
        (["--mer", "5"], "--mer 3"),
    ],
)
def test_a_bad_option_gets_its_remedy(files, tmp_path, options, remedy):
    assert remedy in fail("bloomlink", "integrate", *files, "--out", tmp_path, *options)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        (Settings(compare={"surname": Distance.EDIT}), "Choose from: given, family, birth_date"),
        (Settings(min_shared=4), "Lower --min-shared"),
    ],
)
def test_settings_that_the_files_cannot_meet_are_refused(files, settings, remedy):
    with pytest.raises(BloomlinkError, match=remedy):
        integrate(tables(files), settings)
