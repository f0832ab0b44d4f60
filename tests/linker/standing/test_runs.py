"""Run after run, with no server. Small projects are made to behave as large ones do."""

import shutil

import numpy as np
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.engines.standing import engine, full_run, storage
from bloomlink_linker.engines.standing.marks import rows_with
from bloomlink_linker.engines.standing.results import result_of
from bloomlink_linker.engines.standing.slots import GONE
from bloomlink_linker.options import Options
from bloomlink_owner.uploads.update import encode_change
from tests.standing import SECRET, Owners


@pytest.fixture(autouse=True)
def no_project_is_small(monkeypatch):
    monkeypatch.setattr(full_run, "EXACT_ROWS", 0)


class Runs:
    def __init__(self, owners, **options):
        self.owners, self.options, self.run = owners, Options(threads=1, **options), 1
        engine.first_run(owners.first, [], owners.study, self.options, self.folder, 1)

    @property
    def folder(self):
        return self.owners.folder / f"run-{self.run}"

    @property
    def was_fitted(self):
        return storage.load_ledger(self.folder).fitted_run == self.run

    def take(self, *changes):
        self._next(
            lambda last: engine.next_run(last, changes, self.owners.study, 1, self.folder, self.run)
        )

    def recut(self, cut):
        self._next(
            lambda last: engine.recut_run(last, cut, self.owners.study, self.folder, self.run)
        )

    def _next(self, make):
        last, self.run = self.folder, self.run + 1
        make(last)
        shutil.rmtree(last)
        storage.erase(self.folder)

    def change(self, added, others):
        owners = self.owners
        self.take(*((party, owners.change(party, added, others)) for party in owners.held))

    def clusters(self, since=0):
        return {
            row: cluster
            for party in self.owners.held
            for row, cluster in self.owners.clusters(
                party, result_of(self.folder, party, since)
            ).items()
        }

    def agreement(self, cut=None):
        return self.owners.agreement(self.clusters(), self.options, cut)


def test_many_small_changes_give_a_fresh_runs_clusters_without_linking_all(tmp_path):
    runs = Runs(Owners(tmp_path, 2_000, 200, parties=3))
    runs.change(0, 60)  # copies, so that later changes meet them
    runs.recut(None)
    for _ in range(6):
        before, since = runs.clusters(), runs.run
        runs.change(10, 6)
        after = runs.clusters()
        assert not runs.was_fitted
        assert runs.clusters(since) == dict(after.items() - before.items())
        assert len(after.items() & before.items()) > 0.97 * len(before)
    assert runs.agreement() >= 0.999
    assert len(storage.load(runs.folder).chunks) <= 4


@pytest.mark.parametrize("scheme", Scheme)
@pytest.mark.usefixtures("no_key_withheld")
def test_a_project_that_grows_fivefold_agrees_with_a_fresh_run_and_keeps_its_ids(tmp_path, scheme):
    # Both runs must get the same records, and a larger file would withhold other keys.
    runs = Runs(Owners(tmp_path, 300, 1_300, scheme))
    first = runs.clusters()
    for added in (1_200, 10):
        runs.change(added, 3)
    assert runs.agreement() >= 0.999
    assert len(runs.clusters().items() & first.items()) > 0.85 * len(first)


@pytest.mark.parametrize("scheme", [Scheme.CLK, Scheme.ABF])
def test_approximate_scans_come_close_to_a_fresh_run(tmp_path, scheme):
    runs = Runs(Owners(tmp_path, 2_000, 100, scheme), approximate=True)
    runs.change(0, 20)
    runs.recut(None)
    for _ in range(2):
        runs.change(50, 10)
        assert not runs.was_fitted
    assert runs.agreement() >= 0.98


def test_later_runs_keep_a_new_cut_and_its_ids(tmp_path):
    runs = Runs(Owners(tmp_path, 2_000, 600))
    runs.change(0, 20)
    old = runs.clusters()
    runs.recut(0.999)
    new = runs.clusters()
    assert not set(old.values()) & set(new.values())
    assert len(set(new.values())) > len(set(old.values()))
    for added, fitted in ((60, False), (500, True)):
        runs.change(added, 3)
        assert runs.was_fitted == fitted
        assert runs.agreement(0.999) >= 0.999
    assert len(runs.clusters().items() & new.items()) > 0.95 * len(new)


def test_a_whole_file_costs_only_its_differences(tmp_path):
    owners = Owners(tmp_path, 2_000, 20)
    runs = Runs(owners)
    owners.held["a"] = owners.held["a"].slice(10).vstack(owners.spare["a"])
    runs.take(("a", owners.whole("a", tmp_path / "a.enc", previous=tmp_path / "a.ids", force=True)))
    held = storage.load(runs.folder)
    slots = len(held.party) - len(held.variants)
    assert (slots, np.count_nonzero(held.party == GONE)) == (4_020, 10)
    assert runs.agreement() >= 0.999


@pytest.mark.parametrize("scheme", [Scheme.ANCHORED, Scheme.CLK])
def test_a_project_survives_losing_every_row(tmp_path, scheme):
    owners = Owners(tmp_path, 40, 40, scheme)
    runs = Runs(owners)
    for party, held in owners.held.items():
        files = tmp_path / f"{party}.ids", tmp_path / "none.enc"
        encode_change(None, held["id"], owners.study, SECRET, *files, withdraw_most=True)
        runs.take((party, files[1]))
        owners.held[party] = held.clear()
    assert runs.clusters() == {}
    runs.change(40, 0)
    assert runs.agreement() == 1


def test_small_changes_cannot_take_a_party_past_the_size_that_its_study_is_safe_for(tmp_path):
    owners = Owners(tmp_path, 100, 4_000)
    owners.study = owners.study.model_copy(update={"expected_rows": 200})
    owners.change("a", 3_850, 0)
    with pytest.raises(BloomlinkError, match="not safe for your 4,050"):
        owners.change("a", 100, 0)


def test_marks_are_found_as_a_plain_search_finds_them():
    rng = np.random.default_rng(0)
    for count in (0, 1, 5, 3_000):
        marks = rng.integers(2**32, size=(2_000, 3), dtype=np.uint32)
        wanted = np.append(rng.choice(marks.ravel(), count), marks[:count, 0] ^ np.uint32(1 << 31))
        expected = np.flatnonzero(np.isin(marks, wanted).any(axis=1))
        assert np.array_equal(rows_with(marks, wanted, 1), expected)
