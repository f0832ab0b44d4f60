"""An owner protects its own file, whoever drafted the study."""

import numpy as np
import polars as pl
import pytest

import bloomlink
from bloomlink.synth import Recipe, party_sizes, synthesise
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study.schema import Anchor
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study_file import save_study
from bloomlink_owner.drafting.exposure import measure_exposure
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret import new_secret
from tests.commands import fail, succeed


def project(shape="plain", people=3_000, seed=3):
    return synthesise(Recipe(party_sizes(people=people, shapes=[shape]), shapes=[shape], seed=seed))


def namesakes(frame, count=80):
    """Different people of one name and one birthday, each at an address of their own."""
    same = {
        "first_name": pl.lit("Zorel"),
        "last_name": pl.lit("Quandt"),
        "dob": pl.lit("1971-03-09"),
    }
    homes = frame.drop_nulls().unique("street", maintain_order=True).head(count)
    return homes.with_columns(**same, id="n" + pl.col("id"))


def keys_of(study, words):
    return words[:, [s.start for s in study.segments if s.kind is SegmentKind.KEY]]


def most_sharing(keys):
    return max(np.unique(own[own != 0], return_counts=True)[1].max(initial=0) for own in keys.T)


def uploaded(path):
    with open_encoded(path) as upload:
        return np.concatenate([batch.words for batch in upload.batches()])


@pytest.fixture(scope="module")
def plain():
    a, b = project().parties.values()
    return a, b, bloomlink.draft(a, [bloomlink.describe(b)])


def test_a_key_that_the_file_shows_to_be_common_is_replaced_by_one_that_looks_alike(plain):
    _, b, study = plain
    words = encode_frame(pl.concat([namesakes(b), b]), study, new_secret()).words[:80]
    keys = keys_of(study, words)
    assert most_sharing(keys) <= 3
    assert (keys != 0).all()
    assert np.bitwise_count(keys).mean() == pytest.approx(32, abs=0.5)


@pytest.mark.parametrize("change", [{"first_name": "Zorel"}, {"dob": "1903-12-27"}])
def test_twins_and_juniors_of_one_file_share_no_key_but_a_repeat_does(plain, change):
    _, b, study = plain
    row = b.drop_nulls().head(1)
    relative = row.with_columns(id=pl.lit("x"), **{k: pl.lit(v) for k, v in change.items()})
    repeat = b.drop_nulls()[1].with_columns(id=pl.lit("y"), last_name=pl.col("last_name") + "e")
    rows = pl.concat([relative, repeat, b.drop_nulls()])
    keys = keys_of(study, encode_frame(rows, study, new_secret()).words)
    assert not (keys[0] == keys[2]).any()
    assert (keys[1] == keys[3]).any()


def test_a_value_that_only_variants_hold_is_counted(plain):
    _, b, study = plain
    maiden = pl.when(pl.int_range(pl.len()) < 200).then(pl.lit("Quandt"))
    table, secret = open_table(b.with_columns(maiden_name=maiden)), new_secret()
    encoder = Encoder(study, secret)
    row = table.cleaned(study.fields, study.names).head(1).with_columns(family=pl.lit("quandt"))
    bits = measure_exposure(table, study, secret).frequencies.surprise(encoder.term_digests(row))
    assert bits[encoder.anchors.term_features.index("family")] < 4


def test_a_small_file_is_not_thinned_out_for_lack_of_evidence(plain):
    a, _, study = plain
    secret, large = new_secret(), study.model_copy(update={"expected_people": 5_000_000})
    rows = a.unique("last_name", maintain_order=True).unique("first_name", maintain_order=True)
    alone = [encode_frame(rows[i], large, secret).words for i in range(10)]
    together = keys_of(study, encode_frame(rows.head(10), large, secret).words)
    assert (together == keys_of(study, np.concatenate(alone))).mean() > 0.9


def test_a_change_withholds_what_the_whole_table_showed_to_be_common(plain, tmp_path):
    a, b, _ = plain
    study, secret = bloomlink.draft(a, standing=True), bloomlink.new_secret(tmp_path / "key")
    crowd = namesakes(b)
    bloomlink.encode(pl.concat([b, crowd.head(78)]), study, secret, tmp_path / "b.enc")
    changes = []
    for row in (78, 79):
        bloomlink.update(crowd[row], study, secret, tmp_path / "b.ids", tmp_path / f"{row}.enc")
        changes.append(uploaded(tmp_path / f"{row}.enc"))
    assert most_sharing(keys_of(study, np.concatenate(changes))) == 1
    assert (tmp_path / "b.frequencies").stat().st_mode & 0o077 == 0


def with_anchor(*features):
    return lambda study: {"anchors": (*study.anchors, Anchor(on=features))}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_anchor("family"), "nothing that tells relatives apart"),
        (with_anchor("family", "street"), "nothing that tells relatives apart"),
        (
            lambda study: {"anchors": (Anchor(on=("given:initial", "street", "family")),) * 9},
            "share a key",
        ),
        (lambda study: {"expected_rows": 500}, "was drafted for 500 rows"),
    ],
)
def test_encode_refuses_a_study_that_would_expose_the_file(plain, change, cause, tmp_path):
    _, b, study = plain
    b.write_csv(tmp_path / "b.csv")
    save_study(study.model_copy(update=change(study)), tmp_path / "study.toml")
    bloomlink.new_secret(tmp_path / "key")
    line = "encode b.csv --study study.toml --secret key --out b.enc"
    assert cause in fail("owner", *line.split(), cwd=tmp_path)
    assert not list(tmp_path.glob("b.[ei]*"))


def test_encode_refuses_years_under_a_study_that_expects_dates(plain, tmp_path):
    _, b, study = plain
    years, secret = (
        b.with_columns(pl.col("dob").str.head(4)),
        bloomlink.new_secret(tmp_path / "key"),
    )
    with pytest.raises(bloomlink.BloomlinkError, match=r"only the birth_date_year.*profile"):
        bloomlink.encode(years, study, secret, tmp_path / "b.enc")


@pytest.mark.parametrize("scheme", ["clk", "rlb", "abf"])
def test_every_owner_is_told_what_a_plain_scheme_shows(plain, scheme, tmp_path):
    plain[0].head(200).write_csv(tmp_path / "a.csv")
    succeed("owner", "init", "a.csv", "--scheme", scheme, "--out", "study.toml", cwd=tmp_path)
    secret = bloomlink.new_secret(tmp_path / "key")
    with pytest.warns(UserWarning, match=f"Under {scheme} the linker can compare any two records"):
        bloomlink.encode(tmp_path / "a.csv", tmp_path / "study.toml", secret, tmp_path / "a.enc")
