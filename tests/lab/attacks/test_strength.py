"""Each attack works on the weak scheme that it suits, and not by seeing the truth."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.attacks import SUBSETS, study_for
from bloomlink.attacks import ATTACKS, Scenario, attack
from bloomlink.attacks.scenario import prepare
from bloomlink.attacks.view import Guesses, Matches
from bloomlink.evaluation import read_truth
from bloomlink.synth import Country, Recipe, synthesise
from bloomlink_common.study.schema import Anchor
from bloomlink_owner.reading import open_table


def setting(scheme, rows, known, register=0, country=Country.US):
    made = synthesise(Recipe((rows // 2,) * 2, country, register=register))
    tables = {name: open_table(frame) for name, frame in made.parties.items()}
    listed = open_table(made.register)
    scenario = Scenario(read_truth(made.truth), listed, made.households, known, seed=0)
    return study_for(scheme, tables), tables, scenario


@pytest.mark.parametrize(
    ("name", "scheme", "rows", "known", "register", "floor"),
    [
        ("frequency", "abf", 3_000, 600, 0, 0.8),
        ("profiles", "clk", 600, 100, 3_000, 0.95),
        ("profiles", SUBSETS, 1_200, 600, 3_000, 0.85),
        ("graph", "clk", 2_400, 0, 3_000, 0.9),
        ("tokens", "rlb", 800, 400, 3_000, 0.9),
    ],
)
def test_an_attack_breaks_a_weak_scheme(name, scheme, rows, known, register, floor):
    assert attack(*setting(scheme, rows, known, register), [name]).worst > floor


@pytest.mark.usefixtures("no_key_withheld")
def test_anchors_that_many_people_share_give_a_graph_to_walk_and_to_match():
    study, tables, scenario = setting("default", 6_000, 500)
    features = [("family", "street"), ("birth_date:month_day", "family:initial"), ("postcode",)]
    anchors = tuple(Anchor(on=on, compare=tuple(study.kinds)) for on in features)
    weak = type(study)(**study.model_dump() | {"anchors": anchors})
    found = attack(weak, tables, scenario, ["profiles", "graph"]).exposures
    assert found["profiles"].relatives > found["profiles"].strangers > 0.3
    assert found["graph"].others > 0.15


@pytest.mark.parametrize("country", Country)
def test_the_default_exposes_under_one_in_a_hundred(country):
    audit = attack(*setting("default", 5_000, 1_000, 30_000, country), ["linker"])
    assert 0 < audit.worst <= 0.01


def test_random_bits_give_nobody_away():
    experiment = prepare(*setting("clk", 600, 100))
    noise = np.random.default_rng(0).integers(
        2**64, size=experiment.view.words.shape, dtype=np.uint64
    )
    for run in ATTACKS.values():
        assert experiment.truth.exposure(run(replace(experiment.view, words=noise))).others < 0.02


def test_people_count_once_the_known_never_and_a_sample_stands_for_all():
    study, tables, scenario = setting("default", 6_000, 500)
    experiment = prepare(study, tables, replace(scenario, targets=1_000))
    truth, person = experiment.truth, experiment.truth.person

    def right(rows):
        return Matches(rows, person[rows], np.zeros(len(rows)))

    of_known = np.flatnonzero(np.isin(person, person[experiment.view.known.rows]))
    assert len(of_known) > 500
    assert truth.exposure(Guesses(right(of_known), Matches.none())).others == 0
    relatives = truth.exposure(
        Guesses(right(np.flatnonzero(truth.relative[person])), Matches.none())
    )
    assert (relatives.relatives, relatives.strangers) == (1, 0)
    targets = experiment.view.targets
    assert len(targets) < 1_100
    half = Guesses(Matches.none(), right(targets[person[targets] % 2 == 0]))
    assert truth.exposure(half).others == pytest.approx(0.5, abs=0.06)


def test_a_twin_in_a_persons_place_gives_away_the_birth_date_alone():
    experiment = prepare(*setting("default", 4_000, 0))
    person, dates = experiment.truth.person, experiment.truth.traits[1]
    rows = np.flatnonzero(dates[person] != person)
    found = experiment.truth.exposure(
        Guesses(Matches(rows, dates[person[rows]], np.zeros(len(rows))), Matches.none())
    )
    assert found.others == 0
    assert found.partly == pytest.approx(len(set(person[rows])) / len(set(person)))
    assert found.partly > 0
