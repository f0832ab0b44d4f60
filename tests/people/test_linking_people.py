"""Admissions, from the owners' files to cluster IDs and to the analyst."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import bloomlink
from bloomlink.evaluation import pairwise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Batch, open_encoded, write_encoded
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_linker.options import Options
from tests.commands import succeed
from tests.recipients import Sitting, note_of

KEYS = ("--study", "study.toml", "--secret", "secret.key")


def by_person(clusters, truth):
    """One line for each party's person. It fails if a person's rows differ."""
    rows = pl.concat(frame.with_columns(party=pl.lit(name)) for name, frame in clusters.items())
    rows = rows.join(truth, on=["party", "id"])
    people = rows.unique(["party", "entity", "cluster_id"])
    assert len(rows) == len(truth)
    assert not people.select("party", "entity").is_duplicated().any()
    return people


def f1(people):
    return pairwise(*(people[c].rank("dense").to_numpy() for c in ("cluster_id", "entity"))).f1


@pytest.fixture(scope="module")
def folder(admissions, tmp_path_factory):
    folder, (frames, _) = tmp_path_factory.mktemp("people"), admissions
    for name, frame in frames.items():
        frame.write_csv(folder / f"{name}.csv")
    bloomlink.new_secret(folder / "secret.key")
    bloomlink.draft([folder / "a.csv"], out=folder / "study.toml", expected_rows=2_700)
    for name in "ac":
        files = (f"{name}.csv", "study.toml", "secret.key", f"{name}.enc")
        bloomlink.encode(*(folder / file for file in files))
    said = succeed("owner", "encode", "b.csv", *KEYS, "--out", "b.enc", cwd=folder)
    assert "as 1,200 people" in said
    return folder


def test_each_row_of_a_patient_gets_the_patients_cluster(admissions, folder):
    frames, truth = admissions
    succeed("linker", "link", "a.enc", "b.enc", "c.enc", *KEYS[:2], "--out", "run", cwd=folder)
    clusters = {
        name: bloomlink.fetch(frame, folder / f"{name}.ids", result=folder / f"run/{name}.result")
        for name, frame in frames.items()
    }
    assert f1(by_person(clusters, truth)) > 0.98


def test_the_linker_sees_neither_the_numbers_nor_how_often_anyone_came(admissions, folder):
    with open_encoded(folder / "b.enc") as upload:
        handles = np.concatenate([batch.handles for batch in upload.batches()])
    records = pl.Series([bytes(handle).hex() for handle in handles]).value_counts(name="records")
    row_map = pl.read_csv(folder / "b.ids").join(records, left_on="handle", right_on="")
    patients = row_map.group_by("handle").agg(pl.len(), pl.col("records").first())
    assert len(patients) == upload.header.rows == 1_200
    some, many = (patients.filter(pl.col("len").is_between(*n)) for n in ((3, 6), (30, 600)))
    assert many["records"].mean() < some["records"].mean() + 0.75
    content = (folder / "b.enc").read_bytes()
    assert not any(number.encode() in content for number in admissions[0]["b"]["mrn"].head(50))


@pytest.mark.parametrize(
    ("handle_of", "fault"), [(lambda _: 0, "more than 8 records"), (None, "a row that it lacks")]
)
def test_variants_past_the_limit_or_of_no_row_are_refused(folder, tmp_path, handle_of, fault):
    with open_encoded(folder / "b.enc") as upload:
        batches, rows = list(upload.batches()), upload.header.rows
    batch = Batch(*(np.concatenate(part) for part in zip(*map(vars_of, batches), strict=True)))
    handles = batch.handles.copy()
    handles[rows:] = handles[0] if handle_of else 7
    with (tmp_path / "bad.enc").open("wb") as file, pytest.raises(BloomlinkError, match=fault):
        write_encoded(file, upload.header, [replace(batch, handles=handles)])


def vars_of(batch):
    return batch.handles, batch.words


@pytest.mark.parametrize("scheme", ["anchored", "abf", "clk"])
def test_a_rehearsal_links_people_under_every_kind_of_scheme(admissions, scheme, recwarn):
    frames, truth = admissions
    linked = bloomlink.link(frames, scheme=scheme)
    people = by_person(linked, truth)
    assert f1(people) > 0.975
    assert linked.summary.rows == len(people)
    by_person(linked.recut(1), truth)


def test_a_stored_rehearsal_still_counts_people(admissions, folder):
    succeed("bloomlink", "link", "a.csv", "b.csv", "--out", "rehearsal", cwd=folder)
    stored = Clustered.load(folder / "rehearsal")
    assert stored.linkage.summary.rows == 2_100
    assert len(stored.frames()["b"]) == len(admissions[0]["b"])


def test_the_analyst_gets_every_admission_of_the_cohort_and_no_other(admissions, tmp_path):
    frames = {
        name: admissions[0][name].with_columns(ward=pl.lit("a\x1eb"), note=note_of(pl.col("id")))
        for name in "ab"
    }
    sitting = Sitting.of(tmp_path, frames, cohort=["a"])
    link_uploads(sitting.uploads, sitting.study, tmp_path / "run", Options())
    result = tmp_path / "run" / "recipient.result"
    merged = bloomlink.merge(sitting.payloads, sitting.key, result=result, by=["sex"])
    rows = frames["b"].join(merged["b"], on="note", how="left")
    patients = rows.group_by("mrn").agg(pl.col("person_id").n_unique())
    assert patients["person_id"].max() == 1
    assert set(merged["b"]["ward"]) == {"a\x1eb"}
    assert set(merged["b"]["person_id"]) <= set(merged["a"]["person_id"])
    assert len(merged["b"]) == rows["person_id"].count() > merged["b"]["person_id"].n_unique() > 300
