"""The analyst gets the kept columns of the cohort's rows, and no other row."""

import hashlib

import numpy as np
import polars as pl
import pytest
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.concatkdf import ConcatKDFHash

import bloomlink
from bloomlink_analyst.keys import AnalystKey
from bloomlink_analyst.release import load_release
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.payload import Payload
from bloomlink_common.formats.row_keys import row_keys
from bloomlink_common.study.schema import Study
from bloomlink_linker.records.uploads import load_uploads
from bloomlink_owner.uploads.row_map import read_row_map
from tests.recipients import Sitting, invented

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def sitting(tmp_path_factory):
    frames = invented((150, 300), ("registry", "hospital"))[0]
    return Sitting.of(tmp_path_factory.mktemp("cohort"), frames, cohort="registry")


def as_the_analyst_holds(path, sitting):
    return Payload(path, AnalystKey.load(sitting.key).opener)


def test_no_key_that_the_analyst_holds_opens_a_row_outside_the_cohort(sitting):
    release = load_release(result := sitting.link(), AnalystKey.load(sitting.key))
    payload = as_the_analyst_holds(sitting.payloads[1], sitting)
    opened = 0
    for key in map(bytes, release.rows["key"]):
        for record in payload.records:
            try:
                AESGCM(key).decrypt(payload.facts.nonce_of(0), record[16:].tobytes(), None)
            except InvalidTag:
                continue
            opened += 1
    merged = bloomlink.merge(sitting.payloads, sitting.key, result=result)
    assert 0 < opened == len(merged["hospital"]) < len(payload.records) / 2
    held = payload.records.tobytes() + release.rows.tobytes()
    handles = read_row_map(sitting.folder / "hospital.ids").handles
    assert not [part for part in (b"confidential", *map(bytes, handles)) if part in held]
    assert not [key for key in map(bytes, release.rows["key"]) if key in result.read_bytes()]


def test_a_payload_shows_neither_the_order_nor_the_lengths_of_its_rows(sitting, tmp_path):
    frame = sitting.frames["hospital"]
    long = pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("x" * 5_000)).otherwise("ward")
    path = sitting.seal("hospital", frame.with_columns(ward=long), tmp_path / "long.payload")
    payload = as_the_analyst_holds(path, sitting)
    assert payload.facts.block_bytes <= 128 and len(payload.records) < 2 * len(frame)
    locators = [bytes(record[:16]) for record in payload.records]
    assert locators == sorted(set(locators))
    again = sitting.seal("hospital", frame.reverse(), tmp_path / "reversed.payload")
    one, other = (as_the_analyst_holds(p, sitting).records for p in (again, sitting.payloads[1]))
    assert np.array_equal(one[:, :16], other[:, :16])
    assert (one[:, 16:] == other[:, 16:]).mean() < 0.01


def test_a_rows_key_is_the_standard_derivation_from_its_handle_and_the_study():
    handle, digest = bytes(range(16)), hashlib.sha256(b"study").digest()
    derived = row_keys(digest, np.frombuffer(handle, np.uint8)[None])
    assert np.hstack(derived).tobytes() == ConcatKDFHash(SHA256(), 32, b"row" + digest).derive(
        handle
    )


@pytest.mark.parametrize("change", [{"key": "9" * 64}, {"cohort": ()}, None])
def test_a_linker_with_another_recipient_or_cohort_refuses_the_uploads(sitting, change):
    settings = sitting.study.model_dump()
    settings["recipient"] = change and settings["recipient"] | change
    with pytest.raises(BloomlinkError, match="another study"):
        load_uploads(sitting.uploads, Study(**settings))
