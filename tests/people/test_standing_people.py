"""A standing project whose hospital sends admissions week after week."""

import polars as pl
import pytest

import bloomlink
from bloomlink.evaluation import pairwise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_linker.engines.standing import engine, full_run, storage
from bloomlink_linker.engines.standing.results import result_of
from bloomlink_linker.options import Options
from bloomlink_owner.results.clusters_file import cluster_frame
from bloomlink_owner.uploads.row_map import read_row_map
from tests.linkers import Linker


class Project:
    """The hospital (b) holds back the `later` rows."""

    def __init__(self, folder, frames, later, scheme="anchored"):
        self.folder, self.run = folder, 1
        self.held = {"a": frames["a"], "b": frames["b"].filter(~later)}
        self.later = frames["b"].filter(later)
        bloomlink.new_secret(folder / "key")
        self.study = bloomlink.draft(
            frames["a"], standing=True, scheme=scheme, out=folder / "study.toml"
        )
        self.first = {party: self.whole(party, folder / f"{party}.enc") for party in "ab"}

    def link(self):
        engine.first_run(self.first, [], self.study, Options(threads=1), self.folder / "1", 1)
        return self

    def whole(self, party, out, **options):
        bloomlink.encode(self.held[party], self.study, self.folder / "key", out, **options)
        return out

    def change(self, rows=None, **options):
        out, key = self.folder / f"change-{self.run}.enc", self.folder / "key"
        bloomlink.update(rows, self.study, key, self.folder / "b.ids", out, force=True, **options)
        return out

    def take(self, upload):
        last, self.run = self.folder / str(self.run), self.run + 1
        new = self.folder / str(self.run)
        engine.next_run(last, [("b", upload)], self.study, 1, new, self.run)
        storage.erase(new)
        with open_encoded(upload) as opened:
            return opened.header

    @property
    def holdings(self):
        return storage.load(self.folder / str(self.run))

    def clusters(self, party="b"):
        result = result_of(self.folder / str(self.run), party, 0)
        return dict(cluster_frame(result, read_row_map(self.folder / f"{party}.ids"), "").rows())


@pytest.fixture
def project(admissions, tmp_path, monkeypatch):
    monkeypatch.setattr(full_run, "EXACT_ROWS", 0)
    return Project(tmp_path, admissions[0], pl.col("admitted") > "2025-11-15")


def test_new_admissions_join_their_patients_without_linking_all(project, admissions, monkeypatch):
    monkeypatch.setattr(full_run, "_MOST_CHANGE", 1)
    before = project.link().clusters()
    header = project.take(project.change(project.later))
    assert header.revision.extended
    assert header.rows < project.later["mrn"].n_unique()  # most readmissions are not sent
    assert project.holdings.ledger.fitted_run == 1
    after, rows = project.clusters(), admissions[0]["b"]
    assert sum(after[row] != before[row] for row in before) < len(before) / 100
    assert len({(mrn, after[row]) for row, mrn in rows["id", "mrn"].rows()}) == 1_200

    after |= project.clusters("a")
    engine.recut_run(project.folder / "2", None, project.study, project.folder / "3", 3)
    project.run = 3
    afresh = project.clusters() | project.clusters("a")
    people = pl.concat([project.held["a"]["id"], rows.unique("mrn")["id"]])
    labels = (people.replace_strict(own).rank("dense").to_numpy() for own in (after, afresh))
    assert pairwise(*labels).f1 > 0.998


@pytest.mark.parametrize("scheme", ["anchored", "clk"])
def test_a_later_name_finds_its_match_and_the_earlier_still_does(admissions, tmp_path, scheme):
    frames = admissions[0]
    project = Project(tmp_path, frames, pl.col("id") == "none", scheme).link()
    a, b = project.clusters("a"), project.clusters()
    stranger = frames["a"].drop_nulls().filter(~pl.col("id").replace(a).is_in([*b.values()]))[0]
    patient = frames["b"].filter(~pl.col("id").replace(b).is_in([*a.values()]))[0]
    project.take(project.change(patient.update(stranger).with_columns(id=pl.lit("new"))))
    b = project.clusters()
    assert b["new"] == b[patient["id"][0]] == project.clusters("a")[stranger["id"][0]]


def test_a_patient_leaves_the_linker_with_the_last_of_their_rows(project):
    rows = project.link().held["b"]
    spelling = pl.struct(pl.exclude("id", "admitted"))
    mrn = rows.filter((spelling.n_unique().over("mrn") > 2) & spelling.is_duplicated())["mrn"][0]
    own = rows.filter(pl.col("mrn") == mrn)
    held = len(project.holdings.variants), project.holdings.rows()[1]

    repeat = own.filter(spelling.is_duplicated())["id"][0]
    assert project.take(project.change(withdraw=[repeat])).rows == 0
    assert set(own["id"]) - set(project.clusters()) == {repeat}

    own = own.filter(pl.col("id") != repeat)
    unlike = own.filter(spelling != spelling.first())["id"]
    with pytest.raises(BloomlinkError, match="old values would stay"):
        project.change(withdraw=unlike)
    with pytest.raises(BloomlinkError, match="another person number"):
        project.change(own.with_columns(mrn=pl.lit("55")))

    project.take(project.change(withdraw=own["id"]))
    assert not set(own["id"]) & set(project.clusters())
    assert project.holdings.rows()[1] == held[1] - 1
    assert len(project.holdings.variants) < held[0]


def test_a_whole_table_keeps_each_patients_id_though_the_row_ids_change(project):
    before = project.link().clusters()
    project.held["b"] = project.held["b"].with_columns(pl.col("id") + "x")
    again = project.whole("b", project.first["b"], previous=project.folder / "b.ids", force=True)
    project.take(again)
    assert project.holdings.ledger.changed_rows == 0
    assert project.clusters() == {f"{row}x": cluster for row, cluster in before.items()}


def test_rows_that_were_sent_apart_become_people_without_counting_as_withdrawn(project):
    ids, unnumbered = project.folder / "b.ids", bloomlink.ReadOptions(mapping={"mrn": "ignore"})
    project.held["b"] = project.held["b"].filter(pl.col("mrn").rank("dense") <= 300)
    project.whole("b", project.first["b"], read=unnumbered, force=True)
    project.link()
    assert (
        project.take(project.whole("b", project.first["b"], previous=ids, force=True)).rows == 300
    )
    assert project.clusters().keys() == set(project.held["b"]["id"])


def test_a_server_takes_a_readmission_that_sends_nothing(project):
    folder, ids = project.folder, project.folder / "b.ids"
    with Linker(folder) as linker:
        roster = ("--party", "a", "--party", "b", "--invites", folder)
        linker.succeed("project", "create", "p", "--study", folder / "study.toml", *roster)
        for party, upload in project.first.items():
            bloomlink.submit(upload, folder / f"{party}.invite")
        run = bloomlink.fetch_run(ids, invite=folder / "b.invite").run
        row = project.held["b"].filter(pl.col("mrn").is_duplicated())[0]
        bloomlink.submit(project.change(row.with_columns(id=pl.lit("new"))), folder / "b.invite")
        clusters = dict(
            bloomlink.fetch_run(ids, invite=folder / "b.invite", since=run).clusters.rows()
        )
    assert clusters["new"] == clusters[row["id"][0]]
