"""The figures for marked groups, and what the attacker sees of keys that owners withhold."""

from collections import defaultdict

import numpy as np
import polars as pl
import pytest

from benchmarks.attacks import study_for
from bloomlink.attacks import Scenario, attack, reference
from bloomlink.attacks.scenario import prepare
from bloomlink.attacks.view import Guesses, Matches
from bloomlink.evaluation import read_truth
from bloomlink.rehearsal import protocol
from bloomlink.synth import Recipe, synthesise
from bloomlink_common.study.schema import Anchor
from bloomlink_common.study.segments import SegmentKind
from bloomlink_owner.reading import open_table
from bloomlink_owner.schemes import Encoder


@pytest.fixture(scope="module")
def setting():
    made = synthesise(Recipe((1_500, 1_500), shapes=("minority",)))
    # A row with only a family name would send a variant, which `send` below does not make.
    named = pl.col("first_name").fill_null("Lee")
    tables = {party: open_table(frame.with_columns(named)) for party, frame in made.parties.items()}
    return study_for("default", tables), tables, Scenario(read_truth(made.truth), seed=0)


def key_words(study):
    return [segment.start for segment in study.segments if segment.kind is SegmentKind.KEY]


def send(monkeypatch, *, shared_keys):
    """Make owners send every key, or random bits for each key that two rows of their file have."""
    random = np.random.default_rng(0)

    def encode(table, study, secret):
        words = Encoder(study, secret).encode(table.cleaned(study.fields, study.names))
        for column in () if shared_keys else key_words(study):
            keys = words[:, column]
            _, place, counts = np.unique(keys, return_inverse=True, return_counts=True)
            common = (counts[place] > 1) & (keys != 0)
            keys[common] = random.integers(2**64, size=common.sum(), dtype=np.uint64)
        return words

    def encode_in_memory(tables, study, secret, _threads=None):
        words = np.vstack([encode(table, study, secret) for table in tables])
        return words, np.empty(0, np.int32)

    monkeypatch.setattr(protocol, "encode_in_memory", encode_in_memory)
    monkeypatch.setattr(reference, "encode_rows", encode)


def test_a_groups_figures_are_those_of_its_own_people(setting):
    experiment = prepare(*setting)
    view, truth = experiment.view, experiment.truth
    holders = defaultdict(set)
    for person, keys in zip(truth.person, view.words[:, key_words(view.study)], strict=True):
        for column in np.flatnonzero(keys):
            holders[column, keys[column]].add(person)
    sharers = set().union(*(people for people in holders.values() if len(people) > 1))
    members = set(np.flatnonzero(truth.groups["minority"]))
    rows = np.flatnonzero(truth.groups["minority"][truth.person])
    guesses = Guesses(Matches(rows, truth.person[rows], np.zeros(len(rows))), Matches.none())

    everyone, groups = truth.by_group(view, guesses)
    assert (everyone.people, groups["minority"].people) == (2_100, len(members))
    assert everyone.share_a_key == pytest.approx(len(sharers) / 2_100)
    assert groups["minority"].share_a_key == pytest.approx(len(sharers & members) / len(members))
    assert groups["minority"].re_identified == 1
    assert everyone.re_identified == pytest.approx(1 / 12, abs=0.02)


def test_the_linker_sees_only_what_owners_send(setting, monkeypatch):
    study, *rest = setting
    features = [("given", "family"), ("given:initial", "family"), ("family", "street")]
    anchors = tuple(Anchor(on=on, compare=tuple(study.kinds)) for on in features)
    setting = type(study)(**study.model_dump() | {"anchors": anchors}), *rest
    send(monkeypatch, shared_keys=True)
    every_key = attack(*setting, ["linker"]).groups["minority"]
    send(monkeypatch, shared_keys=False)
    fewer = attack(*setting, ["linker"]).groups["minority"]
    assert every_key.re_identified > 0.2
    assert fewer.re_identified < 0.8 * every_key.re_identified
    assert fewer.share_a_key < 0.8 * every_key.share_a_key


def test_the_attacker_encodes_its_register_both_whole_and_as_owners_would(setting, monkeypatch):
    study, tables, scenario = setting
    send(monkeypatch, shared_keys=True)
    (whole,) = prepare(study, tables, scenario).views()
    send(monkeypatch, shared_keys=False)
    first, second = prepare(study, tables, scenario).views()
    assert np.array_equal(first.reference.words, whole.reference.words)
    shared = [(view.reference_classes.people > 1).sum() for view in (first, second)]
    assert shared[1] < 0.7 * shared[0]
