"""No step replaces a file that is not an earlier output of its own kind."""

import os
import shutil
from pathlib import Path

import pytest

import bloomlink
from bloomlink.synth import Recipe, synthesise
from bloomlink_owner.clkhash.export import export
from tests.commands import fail, succeed

KEYS = ("study.toml", "secret.key")
REPEATABLE = {
    "a.profile": lambda out, **force: bloomlink.describe("a.csv", out=out, **force),
    "a.json": lambda out, **force: export(Path("a.enc"), Path(out), **force),
    "a.clusters.csv": lambda out, **force: bloomlink.fetch_run(
        "a.ids", result="run/a.result", out=out, **force
    ),
    "a.analyst.csv": lambda out, **force: bloomlink.attach(
        "a.csv", "a.clusters.csv", ["cost"], out, **force
    ),
}
IRREPLACEABLE = {
    "study.toml": lambda out, **force: bloomlink.draft("a.csv", out=out, **force),
    "secret.key": bloomlink.new_secret,
    "a.private": bloomlink.keygen,
    "a.enc": lambda out, **force: bloomlink.encode("a.csv", *KEYS, out, **force),
    "change.enc": lambda out, **force: bloomlink.update("a.csv", *KEYS, "a.ids", out, **force),
}
STEPS = REPEATABLE | IRREPLACEABLE


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for party, frame in synthesise(Recipe(rows=(200, 200))).parties.items():
            frame.with_columns(cost=7).write_csv(f"{party}.csv")
        Path("labels.csv").write_text("id,cluster_id\n1,checked\n")
        bloomlink.draft("a.csv", standing=True, out="study.toml")
        for name in ("secret.key", "a.private", "a.enc", "change.enc"):
            STEPS[name](name)
        succeed("linker", "link", "a.enc", "--study", "study.toml", "--out", "run")
        for name, step in REPEATABLE.items():
            step(name)
    return folder


@pytest.fixture
def folder(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))
    return Path.cwd()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("own", STEPS)
def test_a_step_replaces_no_other_kind_of_file_unless_forced(folder, own):
    before = contents(folder)
    for other in before.keys() - {own}:
        with pytest.raises(bloomlink.BloomlinkError):
            STEPS[own](other)
    assert contents(folder) == before
    STEPS[own]("b.csv", force=True)
    assert Path("b.csv").read_bytes() != before["b.csv"]


@pytest.mark.parametrize("own", REPEATABLE)
def test_a_step_replaces_its_earlier_output_or_an_empty_file(folder, own):
    Path("empty").touch()
    for out in (own, "empty"):
        STEPS[own](out)
    assert Path("empty").read_bytes() == Path(own).read_bytes() != b""


@pytest.mark.parametrize("own", IRREPLACEABLE)
def test_what_cannot_be_made_again_needs_force(folder, own):
    with pytest.raises(bloomlink.BloomlinkError, match="--force"):
        STEPS[own](own)


def test_force_replaces_neither_an_input_nor_a_pipe(folder):
    os.mkfifo("pipe")
    Path("link.toml").symlink_to("study.toml")
    for out, cause in [("link.toml", "an input"), ("secret.key", "an input"), ("pipe", "pipe")]:
        with pytest.raises(bloomlink.BloomlinkError, match=cause):
            STEPS["a.enc"](out, force=True)


def test_fetch_keeps_the_source_table_and_the_secret(folder):
    fetch, before = (
        ("owner", "fetch", "--result", "run/a.result", "--ids", "a.ids"),
        contents(folder),
    )
    for out in ("b.csv", "secret.key"):
        assert "--force" in fail(*fetch, "--out", out)
    succeed(*fetch, "--out", "a.clusters.csv")
    assert contents(folder) == before
    succeed(*fetch, "--out", "b.csv", "--force")
    assert Path("b.csv").read_bytes() == before["a.clusters.csv"]
