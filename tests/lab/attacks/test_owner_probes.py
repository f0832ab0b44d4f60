"""The probes tell a protocol that leaks from one that does not, and ours does not."""

import json

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.attacks import study_for
from bloomlink.attacks import Scenario
from bloomlink.attacks.owner_probes import PROBES, probe
from bloomlink.attacks.scenario import prepare
from bloomlink.evaluation import read_truth
from bloomlink.synth import Recipe
from bloomlink.synth.population import write_population
from bloomlink_common.study_file import save_study
from bloomlink_owner.reading import open_table
from tests.commands import fail, succeed

RULES = (("given", "family", "birth_date"), ("given", "street", "postcode"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("population")
    write_population(Recipe((600, 600)), made)
    return made


@pytest.fixture(scope="module")
def experiment(folder):
    tables = {party: open_table(folder / f"{party}.csv") for party in "ab"}
    save_study(study := study_for("default", tables), folder / "study.toml")
    return prepare(study, tables, Scenario(read_truth(folder / "truth.csv"), seed=0))


def probed(experiment, across_parties):
    """Under single linkage of the rows that agree on a rule."""
    study = experiment.view.study

    def protocol(tables):
        first, edges = {}, []
        for party, table in tables.items():
            for values in table.cleaned(study.fields, study.names).iter_rows(named=True):
                row = len(edges) // len(RULES)
                for rule in RULES:
                    key = (rule, across_parties or party, *(values[field] for field in rule))
                    edges.append((row, row if None in key else first.setdefault(key, row)))
        graph = coo_array((np.ones(len(edges)), np.transpose(edges)), (row + 1, row + 1))
        return connected_components(graph, directed=False)[1]

    return probe(study, experiment.files, experiment.who, protocol, np.random.default_rng(0))


def test_two_halves_reveal_who_is_held_if_another_partys_row_can_join_them(experiment):
    halves = probed(experiment, across_parties=True)["halves"]
    assert halves.leaks
    assert halves.held > 0.7
    assert halves.not_held < 0.03


def test_no_probe_leaks_if_each_party_is_clustered_alone(experiment):
    results = probed(experiment, across_parties=False)
    assert not any(result.leaks for result in results.values())
    assert max(result.held for result in results.values()) < 0.05


@pytest.mark.usefixtures("experiment")
def test_the_command_probes_the_real_protocol_and_needs_two_parties(folder):
    options = ["--study", "study.toml", "--only", "owner", "--json"]
    audit = json.loads(succeed("bloomlink", "attack", "a.csv", "b.csv", *options, cwd=folder))
    assert list(audit["probes"]) == list(PROBES)
    assert audit["probes"]["halves"]["people"] > 100
    assert all(abs(each["held"] - each["not_held"]) < 0.1 for each in audit["probes"].values())
    assert not audit["exposures"]
    assert "at least two" in fail("bloomlink", "attack", "a.csv", *options, cwd=folder)
