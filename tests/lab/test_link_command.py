import json
import re
import subprocess
import sys

import polars as pl
import pytest

from tests.commands import SHARED, fail, needs_shared, succeed
from tests.populations import invent

FLOORS = {
    "households_us": 0.965,
    "households_br": 0.985,
    "pseudopeople_3party": 0.940,
    "febrl3": 0.980,
    "febrl4": 0.985,  # docs/accuracy.md says why this is under the goal of 0.995
    "fake_1000": 0.900,
    "historical_50k": 0.850,
    "rldata10000": 0.940,
}


@pytest.fixture
def folder(tmp_path):
    for name, frame in invent(rows=(500, 400), seed=31)[0].items():
        frame.with_columns(id="00" + pl.col("id").str.slice(1)).write_csv(tmp_path / f"{name}.csv")
    return tmp_path


def read(path):
    return pl.read_csv(path, infer_schema=False)


def test_each_row_comes_back_in_order_under_its_own_id_and_no_filter_is_written(folder):
    succeed("bloomlink", "link", "a.csv", "b.csv", "--out", "out", cwd=folder)
    a, b = read(folder / "out/a.csv"), read(folder / "out/b.csv")
    assert a.columns == ["id", "cluster_id"]
    assert a["id"].equals(read(folder / "a.csv")["id"])
    assert 100 < len(set(a["cluster_id"]) & set(b["cluster_id"])) < 160
    assert json.loads((folder / "out/summary.json").read_text())["rows"] == 900
    assert max(path.stat().st_size for path in (folder / "out").iterdir()) < 900 * 100


def test_the_rehearsal_gives_the_clusters_that_the_protocol_gives(folder):
    def run(line):
        succeed(*line.split(), cwd=folder)

    keyed = "--study study.toml --secret secret.key"
    run("owner init a.csv --out study.toml")
    run("owner secret new --out secret.key")
    run(f"bloomlink link a.csv b.csv {keyed} --out rehearsal")
    for party in "ab":
        run(f"owner encode {party}.csv {keyed} --out {party}.enc")
    run("linker link b.enc a.enc --study study.toml --out real")
    for party in "ab":
        run(f"owner fetch --result real/{party}.result --ids {party}.ids --out real/{party}.csv")
    both = pl.concat(
        read(folder / f"real/{party}.csv").join(read(folder / f"rehearsal/{party}.csv"), on="id")
        for party in "ab"
    ).drop("id")
    assert len(both) == 900
    assert both.n_unique() == both[:, 0].n_unique() == both[:, 1].n_unique() < 800


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.csv", "b.csv", "--out", "."], "would replace an input"),
        (["a.csv", "a.csv", "--out", "out"], "would both be party a"),
        (["a.csv", "c.csv", "--out", "out"], "c.csv"),
        (["a.csv", "--out", "out", "--id-column", "nope"], "nope"),
        (["a.csv", "--out", "out", "--no-duplicates", "z"], "the parties are a"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in fail("bloomlink", "link", *arguments, cwd=folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_demo_runs_the_main_job_through_a_real_linker():
    said = succeed("bloomlink", "demo", "--rows", 1_000)
    assert re.findall(r"^\$ \w+ \w+", said, re.MULTILINE)[-1] == "$ analyst merge"
    assert float(re.search(r"F1 (\d\.\d+)", said)[1]) > 0.95


@pytest.mark.parametrize(
    "package", ["bloomlink", "bloomlink_owner", "bloomlink_linker", "bloomlink_analyst"]
)
def test_help_imports_no_heavy_library(package):
    command = [sys.executable, "-X", "importtime", "-m", package, "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    assert not re.findall(r"\| +(numba|polars|grpc|numpy)$", imported, re.MULTILINE)


@needs_shared
@pytest.mark.parametrize("name", FLOORS)
def test_with_no_option_a_labelled_set_reaches_its_floor(name, tmp_path):
    data = SHARED / "data" / name
    files = sorted(data.glob("?.csv"))
    succeed("bloomlink", "link", *files, "--out", tmp_path, "--truth", data / "truth.csv")
    assert json.loads((tmp_path / "summary.json").read_text())["truth"]["f1"] >= FLOORS[name]
