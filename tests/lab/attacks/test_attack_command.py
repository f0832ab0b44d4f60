import json

import polars as pl
import pytest

from bloomlink.synth import Recipe
from bloomlink.synth.population import write_population
from tests.commands import fail, succeed

COMMAND = ("bloomlink", "attack", "a.csv", "b.csv", "--study", "study.toml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("population")
    write_population(Recipe((300, 300), register=1_500), made, register=True)
    succeed("owner", "init", "a.csv", "--scheme", "clk", "--out", "study.toml", cwd=made)
    (made / "strangers.csv").write_text("id,first_name,last_name\nx,Ann,Lee\n")
    return made


def test_with_only_a_study_and_files_it_says_what_it_assumed_and_names_nobody(folder):
    before = set(folder.iterdir())
    report = succeed(*COMMAND, cwd=folder)
    assert "With no truth" in report
    assert "share an address" in report
    profiles = next(line for line in report.splitlines() if line.startswith("profiles"))
    assert float(profiles.split()[1].rstrip("%")) > 80
    assert not set(pl.read_csv(folder / "a.csv")["last_name"]) & set(report.split())
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("truth", [[], ["--truth", "truth.csv"]])
def test_a_separate_register_works_with_or_without_the_truth(folder, truth):
    options = ["--register", "register.csv", "--households", "households.csv", "--known", 100]
    audit = json.loads(
        succeed(*COMMAND, *options, *truth, "--only", "profiles", "--json", cwd=folder)
    )
    assert (audit["register"], audit["known"]) == (1_500, 100)
    assert 0 < audit["relatives"] < audit["others"]
    assert audit["exposures"]["profiles"]["others"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--known", 5_000], "smaller --known"),
        (["--only", "magic"], "Choose attacks from"),
        (["--register", "strangers.csv", "--truth", "truth.csv"], "lists none"),
    ],
)
def test_a_scenario_that_measures_nothing_is_refused(folder, options, message):
    assert message in fail(*COMMAND, *options, cwd=folder)
