"""The Python API on pandas and Polars frames, and the examples of its manual."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import bloomlink
from bloomlink.integration.settings import Combination, Settings
from bloomlink.synth import Recipe, synthesise
from bloomlink_linker.service.launch import running_linker
from tests.commands import succeed

MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


@pytest.fixture(scope="module")
def people():
    return synthesise(Recipe(rows=(400, 300), seed=2))


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {}
    with running_linker(tmp_path / "state"):
        for language, code in re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text("utf-8"), re.S):
            if language == "python":
                exec(code, scope)
            else:
                succeed(*code.split())
    assert scope["score"].f1 > 0.95
    fetched = {"clinic": scope["clinic_clusters"], "registry": scope["registry_clusters"]}
    truth = scope["truth"].replace({"party": {"a": "clinic", "b": "registry"}})
    assert bloomlink.evaluate(fetched, truth).pairs.pairwise.f1 > 0.95
    assert scope["news"].run == 2 and "walk-in 1" in scope["news"].clusters["id"]
    sent = pl.read_csv("clinic.analyst.csv", infer_schema=False)
    assert sent["cluster_id"].to_list() == list(fetched["clinic"]["cluster_id"])
    assert "true precision" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("command", ["link", "integrate"])
def test_frames_and_paths_get_the_clusters_of_the_command(people, tmp_path, command):
    a, b = people.parties.values()
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    a.write_csv(paths[0]), b.write_csv(paths[1])
    succeed("bloomlink", command, *paths, "--out", tmp_path / "out")
    function = getattr(bloomlink, command)
    mixed, files = function([a.to_pandas(), b.lazy()]), function(paths)
    assert isinstance(mixed["a"], pd.DataFrame)
    for party, frame in [("a", pl.from_pandas(mixed["a"])), ("b", mixed["b"]), ("a", files["a"])]:
        assert frame.rows() == pl.read_csv(tmp_path / "out" / f"{party}.csv").rows()
    written = [tmp_path / "out" / path.name for path in paths]
    score = bloomlink.evaluate(mixed, people.truth).pairs
    assert score == bloomlink.evaluate(written, people.truth.to_pandas()).pairs
    assert score.pairwise.f1 > 0.95


def test_integrate_takes_keywords_or_settings(people):
    frames = list(people.parties.values())
    by_keyword = bloomlink.integrate(frames, distance="EDall", threshold=1)["a"]
    assert by_keyword.equals(
        bloomlink.integrate(frames, Settings(Combination.EDALL, threshold=1))["a"]
    )
    assert not by_keyword.equals(bloomlink.integrate(frames)["a"])


def test_results_keep_the_callers_ids_and_index(people):
    a, b = people.parties.values()
    a = a.to_pandas().assign(id=range(900, 500, -1)).set_index("id")
    b = b.with_columns(id=pl.int_range(300, dtype=pl.UInt16))
    linked = bloomlink.link({"left": a, "right": b})
    assert linked["left"].index.tolist() == linked["left"]["id"].tolist() == a.index.tolist()
    assert len(a.merge(linked["left"], on="id")) == 400
    assert linked["right"]["id"].equals(b["id"], check_dtypes=True)


def test_each_party_can_be_read_in_its_own_way(people):
    a, b = people.parties.values()
    odd = b.rename({"id": "key", "dob": "x1"})
    read = {"b": bloomlink.ReadOptions(id_column="key", mapping={"x1": "birth_date"})}
    assert bloomlink.link([a, odd], read=read)["b"].equals(bloomlink.link([a, b])["b"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: bloomlink.link([]), "from 1 to"),
        (lambda a: bloomlink.link([a, 7]), "Party b: A table must be"),
        (lambda a: bloomlink.link([a, "a.csv"]), "one name"),
        (lambda a: bloomlink.link([a, pl.concat([a, a])]), "frame b.*repeated row IDs"),
        (lambda a: bloomlink.link(a, scheme="best"), "scheme: .*'clk'"),
        (lambda a: bloomlink.link(a, threshold=80), "from 0 to 1"),
        (lambda a: bloomlink.link(a, no_duplicates=["c"]), "the parties are a"),
        (lambda a: bloomlink.link(a, read={"c": bloomlink.ReadOptions()}), "the parties are a"),
        (lambda a: bloomlink.integrate(a, treshold=0.9), "not among the keywords"),
        (lambda a: bloomlink.integrate(a, algorithm="best"), "algorithm: .*'bia'"),
        (lambda a: bloomlink.evaluate(a, a), "needs the columns id, cluster_id"),
    ],
)
def test_a_mistake_gets_a_sentence(people, call, message):
    with pytest.raises(bloomlink.BloomlinkError, match=message):
        call(people.parties["a"])


def test_the_names_are_lazy_and_no_module_can_shadow_one():
    code = "import sys, bloomlink.cli; print({'numpy', 'polars', 'grpc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(callable(getattr(bloomlink, name)) for name in bloomlink.__all__)
    assert not {module.name for module in pkgutil.iter_modules(bloomlink.__path__)} & {
        *bloomlink.__all__
    }
