"""`analyst merge` with no network: what it writes, and what it refuses."""

import polars as pl
import pytest

import bloomlink
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_linker.linkage.folders import recut_folder
from tests.commands import fail, succeed
from tests.recipients import PARTIES, Sitting, clusters, invented

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_offline_commands_give_the_cohort_and_no_party_a_result(sitting, tmp_path):
    linked, out = tmp_path / "linked", tmp_path / "out"
    study = ("--study", sitting.folder / "study.toml")
    succeed("linker", "link", *sitting.uploads.values(), *study, "--out", linked)
    assert [path.name for path in linked.glob("*.result")] == ["recipient.result"]
    files = ("--result", linked / "recipient.result", "--key", sitting.key, "--out", out)
    succeed("analyst", "merge", *sitting.payloads[::-1], *files, "--format", "parquet")
    rows = pl.read_parquet([out / f"{party}.parquet" for party in PARTIES])
    assert clusters(rows) == sitting.cohort_by_the_linkers_run(linked)
    assert (out / "registry.parquet").stat().st_mode & 0o077 == 0

    recut_folder(linked, 0.9999, linked)
    again = bloomlink.merge(sitting.payloads, sitting.key, result=linked / "recipient.result")
    assert again.run == 2
    assert clusters(pl.concat(again.values())) == sitting.cohort_by_the_linkers_run(linked)
    assert (again["registry"]["link_quality"] == "near_miss").sum() > 10


def test_each_row_says_how_good_its_link_is_or_why_it_has_none(sitting, result):
    merged = bloomlink.merge(sitting.payloads, sitting.key, result=result)
    registry, others = merged["registry"], pl.concat([merged["hospital"], merged["deaths"]])
    linked = registry["person_id"].is_in(others["person_id"].implode())
    assert {*registry.filter(linked)["link_quality"], *others["link_quality"]} <= {
        "sure",
        "likely",
        "possible",
    }
    assert registry["link_probability"].is_not_null().equals(linked)
    assert {*registry.filter(~linked)["link_quality"]} - {"near_miss"} == {"no_match", "too_empty"}
    empty = registry.filter(link_quality="too_empty")["note"]
    assert {*sitting.frames["registry"]["note"].tail(12)} <= {*empty}
    assert others["link_probability"].n_unique() <= 8


def test_a_cell_comes_through_whole_and_a_formula_stays_text(sitting, result, tmp_path):
    cells = ["=1+1", "007", 'a,"b"\nc', "\x1f\x1b0\x00", "é" * 9_000, None, "-2.5"]
    frame = sitting.frames["registry"]
    frame = frame.with_columns(ward=pl.Series(cells * len(frame)).head(len(frame)))
    payload = sitting.seal("registry", frame, tmp_path / "a.payload")
    merged = bloomlink.merge(payload, sitting.key, result=result, out=tmp_path)
    assert merged["registry"].sort("note")["ward"].equals(frame.sort("note")["ward"])
    written = pl.read_csv(tmp_path / "registry.csv", infer_schema=False)
    assert {*written["ward"]} == {"'=1+1", *cells[1:]}


def changed(path, out, change):
    out.write_bytes(change(bytearray(path.read_bytes())))
    return out


def flipped(place):
    return lambda content: content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        (flipped(5_000), "was changed or damaged"),
        (flipped(100), "was changed or damaged"),
        (lambda content: content[:-1], "is truncated"),
        (lambda content: content[:132], "is truncated"),
        (lambda content: content + content[132:], "was changed or damaged"),
        (lambda content: b"id,dx\n", "is not a payload"),
    ],
)
def test_a_changed_payload_is_refused(sitting, result, tmp_path, change, refusal):
    payload = changed(sitting.payloads[1], tmp_path / "hospital.payload", change)
    with pytest.raises(BloomlinkError, match=f"hospital.payload {refusal}.* Ask its owner"):
        bloomlink.merge([sitting.payloads[0], payload], sitting.key, result=result, out=tmp_path)
    assert [*tmp_path.iterdir()] == [payload]


def test_no_byte_of_a_header_can_change_unnoticed(sitting, result, tmp_path):
    for place in range(150):
        with pytest.raises(BloomlinkError):
            other = changed(result, tmp_path / "recipient.result", flipped(place))
            bloomlink.merge(sitting.payloads, sitting.key, result=other)


def test_a_wrong_key_is_refused_with_both_fingerprints(sitting, result, tmp_path):
    digits = bloomlink.analyst_keygen(tmp_path / "other.private")
    files = ("--result", result, "--key", tmp_path / "other.private", "--out", tmp_path / "out")
    said = fail("analyst", "merge", *sitting.payloads, *files)
    assert digits in said and sitting.study.recipient.public_key.fingerprint in said
    assert not (tmp_path / "out").exists()
    with pytest.raises(BloomlinkError, match="not a recipient's private key"):
        bloomlink.merge(sitting.payloads, sitting.folder / "analyst.public", result=result)


def test_another_studys_payload_another_encodings_and_a_second_one_are_refused(
    sitting, result, tmp_path
):
    other = Study(**{**sitting.study.model_dump(), "id": "f" * 32})
    frame, secret = sitting.frames["deaths"], sitting.folder / "secret.key"
    ids = bloomlink.encode(frame, sitting.study, secret, tmp_path / "again.enc").row_map
    bloomlink.seal_payload(frame, ids, sitting.study, "note", tmp_path / "again.payload")
    for payload, refusal in (
        (sitting.seal("deaths", out=tmp_path / "other.payload", study=other), "another study"),
        (tmp_path / "again.payload", "row map of another encoding"),
        (sitting.seal("deaths", out=tmp_path / "second.payload"), "both payloads of deaths"),
    ):
        with pytest.raises(BloomlinkError, match=refusal):
            bloomlink.merge([*sitting.payloads, payload], sitting.key, result=result)


def test_a_merge_replaces_its_own_tables_and_no_other_file(sitting, result, tmp_path):
    for _ in range(2):
        bloomlink.merge(sitting.payloads, sitting.key, result=result, out=tmp_path)
    (tmp_path / "deaths.csv").write_text("id,cause\n")
    with pytest.raises(BloomlinkError, match=r"deaths\.csv already exists"):
        bloomlink.merge(sitting.payloads, sitting.key, result=result, out=tmp_path)
    with pytest.raises(BloomlinkError, match="any of: sex, ward, note"):
        bloomlink.merge(sitting.payloads, sitting.key, result=result, by="age")


@pytest.mark.parametrize(
    ("change", "keep", "refusal"),
    [
        (lambda frame: frame, "note,dob", "dob may identify people"),
        (lambda frame: frame, "id", "holds the row IDs"),
        (lambda frame: frame.rename({"ward": "Link quality"}), "Link quality", "would clash"),
        (lambda frame: pl.concat([frame.head(1), frame.head(-1)]), "note", "row 2 repeats row 1"),
        (lambda frame: frame.head(100), "note", "does not belong"),
        (lambda frame: frame.with_columns(pl.col("id") + "x"), "note", "does not belong"),
    ],
)
def test_an_owner_cannot_seal_an_identifier_or_another_table(
    sitting, tmp_path, change, keep, refusal
):
    frame, ids = change(sitting.frames["deaths"]), sitting.folder / "deaths.ids"
    with pytest.raises(BloomlinkError, match=refusal):
        bloomlink.seal_payload(frame, ids, sitting.study, keep, tmp_path / "deaths.payload")
    assert not [*tmp_path.iterdir()]


def test_a_party_with_nobody_in_the_cohort_gets_an_empty_table(tmp_path):
    frames = invented((300, 300), PARTIES[:2])[0]
    frames["hospital"] = invented((300,), ["x"], seed=9)[0]["x"].head(50)
    apart = Sitting.of(tmp_path, frames, cohort="registry")
    bloomlink.merge(apart.payloads, apart.key, result=apart.link(), out=tmp_path, by="sex")
    assert (tmp_path / "hospital.csv").read_text().count("\n") == 1


def test_links_are_right_about_as_often_as_their_probability_says(tmp_path):
    frames, entity = invented((4_000, 6_000), PARTIES[:2], seed=21)
    large = Sitting.of(tmp_path, frames, cohort="registry")
    registry, hospital = bloomlink.merge(large.payloads, large.key, result=large.link()).values()
    people = {(person, entity.get(note)) for person, note in registry["person_id", "note"].rows()}
    right = [
        (person, entity[note]) in people for person, note in hospital["person_id", "note"].rows()
    ]
    sure = hospital.with_columns(right=pl.Series(right)).filter(link_quality="sure")
    assert sure["right"].mean() > 0.99
    assert sum(right) == pytest.approx(hospital["link_probability"].sum(), rel=0.015)
