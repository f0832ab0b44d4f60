"""A run replaces the files of an earlier run, and no others."""

import shutil
import tarfile
from pathlib import Path

import pytest

import bloomlink
from bloomlink.synth import Recipe, synthesise
from bloomlink_linker.linkage.run_files import check_run_folder
from tests.commands import fail, succeed

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0.tar.xz"
RUNS = {
    "link": (".csv", "bloomlink link a.csv b.csv"),
    "integrate": (".csv", "bloomlink integrate a.csv b.csv"),
    "recut": (".csv", "bloomlink recut link --threshold 0.9"),
    "results": (".result", "linker link a.enc --study study.toml"),
    "cut": (".result", "linker recut results"),
    "clkhash": (".clusters.csv", "linker link a.json --clkhash"),
}


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("runs"))
        people = synthesise(Recipe(rows=(200, 200)))
        for name, frame in (people.parties | {"truth": people.truth}).items():
            frame.write_csv(f"{name}.csv")
        with pytest.warns(UserWarning, match="curious linker"):
            bloomlink.draft("a.csv", scheme="clk", out="study.toml")
        bloomlink.encode("a.csv", "study.toml", bloomlink.new_secret("secret.key"), "a.enc")
        succeed("owner", "export", "a.enc", "--out", "a.json")
        for name, (_, line) in RUNS.items():
            succeed(*line.split(), "--out", name)
        yield Path.cwd()


@pytest.mark.parametrize("run", RUNS)
def test_a_run_knows_each_of_its_files_from_any_other(run, tmp_path):
    ending, line = RUNS[run]
    out = Path(shutil.copytree(run, tmp_path / "out"))
    check_run_folder(out, "ab", ending, force=False)
    for path in set(out.iterdir()) - {out / "rehearsal.toml"}:
        own = path.read_bytes()
        path.write_text('{"format": 1, "rows": "of my own"}')
        with pytest.raises(bloomlink.BloomlinkError, match=path.name):
            check_run_folder(out, "ab", ending, force=False)
        path.write_bytes(own)
    shutil.copy("a.csv", out / f"a{ending}")
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert "--force" in fail(*line.split(), "--out", out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_rehearsal_replaces_its_own_study_and_no_other_unless_forced():
    line = (*RUNS["link"][1].split(), "--out", "link")
    succeed(*line)
    shutil.copy("study.toml", "link/rehearsal.toml")
    assert "rehearsal.toml already exists" in fail(*line)
    shutil.copy("b.csv", "link/a.csv")
    succeed(*line, "--force")
    assert "an input" in fail(*line[:-1], ".", "--force")


def test_labels_are_not_taken_for_a_runs_clusters(tmp_path):
    (tmp_path / "a.csv").write_text("id,cluster_id\n1,1\n")
    with pytest.raises(bloomlink.BloomlinkError, match="--force"):
        check_run_folder(tmp_path, "a", ".csv", force=False)


def test_the_folders_of_the_first_release_count_as_earlier_runs(tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    folders = [path.parent for path in tmp_path.glob("[irs]*/**/summary.json")]
    assert len(folders) > 10
    for each in folders:
        for ending in (".csv", ".result"):
            check_run_folder(each, "ab", ending, force=False)


@pytest.mark.parametrize(
    ("line", "out"),
    [
        ("bloomlink evaluate link --truth truth.csv --curve", "curve.csv"),
        ("bloomlink dendrogram integrate --cluster 0 --out", "tree.svg"),
    ],
)
def test_a_curve_or_a_picture_replaces_only_its_like(line, out):
    for _ in range(2):
        succeed(*line.split(), out)
    Path(out).write_text("<svg>mine</svg>")
    assert "--force" in fail(*line.split(), out)
    assert Path(out).read_text() == "<svg>mine</svg>"


def test_a_linkage_option_that_would_do_nothing_is_refused():
    assert "--leaf-size does nothing" in fail(
        *RUNS["link"][1].split(), "--out", "x", "--leaf-size", 9
    )
    exact = ("--out", "x", "--search", "exact", "--max-depth", 3)
    assert "--max-depth does nothing" in fail(*RUNS["results"][1].split(), *exact)
    with pytest.raises(bloomlink.BloomlinkError, match="--search tree does nothing"):
        bloomlink.link("a.csv", search="tree")
