import re

import numpy as np
import polars as pl
import pytest

from bloomlink.rehearsal.protocol import REHEARSAL_SECRET, encode_tables, rehearse
from bloomlink.synth import Country
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import PERSONAL, Scheme, split_feature
from bloomlink_common.study_file import load_study, parse_study, study_text
from bloomlink_owner.drafting import Choices, describe, draft_study
from bloomlink_owner.reading import open_table
from tests.commands import fail, succeed
from tests.populations import invent, tables

FIELDS = (
    *("given", "family", "birth_date", "sex", "street", "postcode"),
    *("middle", "phone", "email", "city", "region", "identifier"),
)


@pytest.fixture(scope="module")
def frames():
    return invent(rows=(2_000, 2_000), seed=21)[0]


@pytest.fixture
def folder(frames, tmp_path):
    for name, frame in frames.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    return tmp_path


@pytest.mark.parametrize("count", [3, 6, 12])
@pytest.mark.parametrize("rows", [2_000, 1_000_000])
def test_a_record_has_a_bounded_size_and_every_anchor_is_personal(count, rows):
    frame = invent(rows=(1_000,), fields=FIELDS[:count])[0]["a"]
    study = draft_study(open_table(frame), choices=Choices(expected_rows=rows))
    assert study.scheme is Scheme.ANCHORED
    assert 0 < 8 * study.width <= (1024 if rows > 100_000 else 1536)
    for anchor in study.anchors:
        assert any(study.kinds[split_feature(feature)[0]] in PERSONAL for feature in anchor.on)
    assert parse_study(study_text(study).encode(), "the study").digest == study.digest


@pytest.mark.parametrize("country", Country)
def test_few_people_share_a_key_with_anyone_else(country):
    frames, entities = invent(rows=(5_000, 5_000), country=country, seed=22)
    parties = tables(frames)
    study = rehearse(parties).study
    records = encode_tables(parties, study, REHEARSAL_SECRET)
    entities = np.append(entities, entities[records.variants])
    keys = records.words[:, [key.start for key in study.segments if key.kind is SegmentKind.KEY]]
    held = pl.DataFrame({"key": keys.ravel(), "person": np.repeat(entities, keys.shape[1])})
    sharing = held.filter(pl.col("key") > 0).unique().filter(pl.len().over("key") > 1)
    assert 0 < sharing["person"].n_unique() / len(set(entities)) < 0.05


@pytest.mark.parametrize(
    "change",
    [
        {"first_name": "Okonkwo", "last_name": "William"},
        {"dob": "1961-11-04"},
        {"first_name": "Bill", "street": "9 Quarry Rd", "zip": "10001"},
        {"last_name": "Okonkow", "street": None, "zip": None},
    ],
    ids=["swapped names", "swapped day and month", "nickname and a move", "typo and gaps"],
)
def test_usual_differences_still_match(frames, change):
    row = {
        "id": "x",
        "first_name": "William",
        "last_name": "Okonkwo",
        "dob": "1961-04-11",
        "sex": "M",
        "street": "417 Larch Ave",
        "zip": "60614",
    }
    rows = {"a": row, "b": row | change}
    both = {
        name: pl.concat([pl.DataFrame([rows[name]], schema=frame.schema), frame])
        for name, frame in frames.items()
    }
    labels = rehearse(tables(both)).linkage.labels
    assert labels[0] == labels[2_001]


def test_a_party_that_lacks_a_column_links_on_the_others():
    frames, entities = invent(rows=(1_500,) * 3, seed=23)
    frames["c"] = frames["c"].drop("dob")
    labels = rehearse(tables(frames)).linkage.labels
    in_a = dict(zip(entities[:1_500], labels[:1_500], strict=True))
    found = [
        in_a[e] == c for e, c in zip(entities[3_000:], labels[3_000:], strict=True) if e in in_a
    ]
    assert np.mean(found) > 0.7


def test_the_order_of_rows_does_not_change_a_profile(frames):
    assert describe(open_table(frames["a"])) == describe(open_table(frames["a"].reverse()))


def test_names_alone_cannot_identify_a_million(frames):
    names = open_table(frames["a"].select("first_name", "last_name"))
    with pytest.raises(BloomlinkError, match="cannot identify people among 1,000,000 rows"):
        draft_study(names, choices=Choices(expected_rows=1_000_000))


def test_init_says_what_it_chose_and_writes_no_value(frames, folder):
    succeed("owner", "describe", "b.csv", "--out", "b.profile", cwd=folder)
    said = succeed("owner", "init", "a.csv", "b.profile", "--out", "study.toml", cwd=folder)
    assert re.search(r"birth_date +<- dob", said)
    assert "anchor" in said and "Warning" not in said
    assert load_study(folder / "study.toml").expected_rows == 4_000
    written = ((folder / "study.toml").read_text() + (folder / "b.profile").read_text()).lower()
    words = set(re.findall(r"[a-z_]{5,}|\d[\d-]{4,}", written))
    for column in ("first_name", "last_name", "dob"):
        assert not words & set(frames["a"][column].str.to_lowercase()) - {"street", "names"}
    assert "--force" in fail("owner", "init", "a.csv", "--out", "study.toml", cwd=folder)


def test_init_warns_of_two_parties_that_share_no_segment(frames, folder):
    frames["b"].select("first_name", "last_name", "dob").write_csv(folder / "b.csv")
    frames["b"].select("first_name", "street", "zip").write_csv(folder / "c.csv")
    for name in "bc":
        succeed("owner", "describe", f"{name}.csv", "--out", f"{name}.profile", cwd=folder)
    said = succeed("owner", "init", "a.csv", "b.profile", "c.profile", "--out", "s", cwd=folder)
    assert "b.profile and c.profile share no segment" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "a.csv", "b.csv", "--out", "s"], "b.csv is not a profile"),
        (["init", "a.csv", "--out", "s", "--scheme", "clk", "--bits", "7"], "no valid study"),
        (["init", "a.csv", "--out", "s", "--sample", "0.3"], "--scheme rlb"),
        (["init", "none.csv", "--out", "s"], "none.csv"),
        (["describe", "a.csv", "--out", "a.csv"], "would replace an input"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in fail("owner", *arguments, cwd=folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_file_far_larger_than_the_study_expects_is_refused(frames, folder):
    frames["a"][:300].write_csv(folder / "small.csv")
    pl.concat([frames["b"].drop("id")] * 6).write_csv(folder / "large.csv")
    succeed("owner", "init", "small.csv", "--out", "study.toml", cwd=folder)
    succeed("owner", "secret", "new", "--out", "secret.key", cwd=folder)
    encode = ["encode", "--study", "study.toml", "--secret", "secret.key", "--out", "x.enc"]
    assert "not safe for your 12,000" in fail("owner", *encode, "large.csv", cwd=folder)
    assert not list(folder.glob("x.*"))
    succeed("owner", *encode, "small.csv", cwd=folder)


def test_an_email_address_that_relatives_share_is_no_anchor_alone():
    frame = invent(rows=(2_000,), fields=("given", "family", "birth_date", "email"))[0]["a"]

    def alone(frame, rows):
        study = draft_study(open_table(frame), choices=Choices(expected_rows=rows))
        return any(anchor.on in (("email",), ("email:front",)) for anchor in study.anchors)

    unshared = frame.unique("email", maintain_order=True)
    assert alone(unshared, len(unshared))
    assert not alone(unshared, 2 * len(unshared))
    assert not alone(frame, len(frame))
