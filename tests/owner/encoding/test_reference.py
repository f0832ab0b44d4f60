"""The kernels against the slow reference, and both against fixed vectors."""

import hashlib
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomlink_common.study.schema import Anchor, Field
from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret.key_derivation import key_check
from tests.owner.encoding.examples import (
    ANCHORS,
    FIELDS,
    PERSON,
    SECRET,
    WITH_FILTERS,
    frame_of,
    study_of,
    variants,
)
from tests.owner.encoding.reference import Reference

VECTORS = json.loads((Path(__file__).parent / "vectors.json").read_text())

word = st.from_regex("[a-d]{1,9}|[a-z]{1,80}", fullmatch=True)
code = st.from_regex("[0-9]{1,12}|[a-z0-9]{1,70}", fullmatch=True)
VALUES = {
    "given": word | st.sampled_from(["bill", "william", "al", "kate"]),
    "family": word,
    "middle": st.lists(word, min_size=1, max_size=2).map(" ".join),
    "parent": st.lists(word, min_size=1, max_size=5).map(" ".join),
    "birth_date": st.dates().map(lambda date: date.isoformat().replace("-", "")),
    "sex": st.sampled_from("fmx"),
    "street": st.from_regex("[0-9]{1,5} [a-z]{0,20}| [a-z]{1,20}", fullmatch=True),
    "email": st.tuples(code, code).map("@".join),
}
people = st.fixed_dictionaries({name: st.none() | VALUES.get(name, code) for name in FIELDS})
some_fields = st.lists(st.sampled_from(list(FIELDS)), min_size=1, max_size=4, unique=True)


def segments_of(study, record):
    return [int.from_bytes(record[s.words].tobytes(), "little") for s in study.segments]


@st.composite
def studies(draw, scheme):
    extra = {}
    if scheme == "rlb":
        extra = {"sample": draw(st.sampled_from([0.3, 0.4, 0.5, 1]))}
    if scheme.has_anchors:
        tagged = st.sampled_from([None, "given"])
        anchors = st.builds(
            Anchor, on=some_fields, compare=some_fields, nicknames=tagged, rarity=st.none()
        )
        extra = {
            "xor": draw(st.integers(2, 6)),
            "anchors": draw(st.lists(anchors, min_size=1, max_size=3)),
            "locked_bits": draw(st.sampled_from([64, 128, 192])),
        }
    return study_of(
        scheme,
        weights={name: draw(st.sampled_from([1, 2, 8, 16])) for name in draw(some_fields)},
        bits=draw(st.sampled_from([64, 65, 400, 512])),
        hashes=draw(st.sampled_from([None, None, 1, 3, 40])),
        hashing=draw(st.sampled_from(list(Hashing))),
        **extra,
    )


@pytest.mark.parametrize("scheme", Scheme)
@settings(max_examples=25)
@given(data=st.data(), rows=st.lists(people, max_size=3))
def test_every_bit_agrees_with_the_reference(scheme, data, rows):
    study, rows = data.draw(studies(scheme)), [PERSON, *rows]
    records = Encoder(study, SECRET).encode(frame_of(rows))
    reference = Reference(study, SECRET)
    assert [segments_of(study, r) for r in records] == [reference.segments(row) for row in rows]


def test_births_and_deaths_agree_with_the_reference():
    row = {
        "suffix": "2",
        "birth_order": "1",
        "mother_birth_date": "19600229",
        "death_date": "20210404",
    }
    study = study_of("abf", weights=row, fields=[Field(name=name, kind=name) for name in row])
    (record,) = Encoder(study, SECRET).encode(pl.DataFrame(row))
    assert segments_of(study, record) == Reference(study, SECRET).segments(row)


@pytest.mark.parametrize("hashes", [None, 3])
@pytest.mark.parametrize("hashing", Hashing)
@pytest.mark.parametrize("scheme", WITH_FILTERS)
def test_each_scheme_and_hashing_gives_its_pinned_record(scheme, hashing, hashes):
    weights = dict.fromkeys(FIELDS, 1) | {"family": 4}
    study = study_of(scheme, weights=weights, bits=500, hashes=hashes, hashing=hashing)
    record = variants(study)[0]
    assert segments_of(study, record) == Reference(study, SECRET).segments(PERSON)
    assert hashlib.sha256(record).hexdigest() == VECTORS[f"{scheme} {hashing} {hashes}"]


def test_the_anchored_scheme_gives_its_pinned_record():
    tagged = Anchor(on=("family", "birth_date"), compare=("given",), nicknames="given")
    study = study_of("anchored", anchors=(*ANCHORS, tagged))
    assert hashlib.sha256(variants(study)[0]).hexdigest() == VECTORS["anchored"]


def test_the_key_check_is_pinned():
    assert key_check(study_of("clk"), SECRET).hex() == VECTORS["key check"]


def test_a_record_depends_on_neither_its_neighbours_nor_the_threads():
    study = study_of("diffused", bits=4096, xor=16)  # so long that a block has 4,096 rows
    changes = [{"birth_date": f"19{n % 97:02}0101", "street": f"{n} elm"} for n in range(9000)]
    frame = frame_of([PERSON | change for change in changes])
    whole = Encoder(study, SECRET, threads=2).encode(frame)
    assert np.array_equal(whole[8990:], Encoder(study, SECRET).encode(frame[8990:]))
    assert np.array_equal(whole[::-1], Encoder(study, SECRET).encode(frame.reverse()))
