"""Rule 1: a random secret in a private file keys every bit, separately for each study."""

import pickle

import numpy as np
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_common.study_file import parse_study, study_text
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret.key_derivation import Keys, Secret, key_check
from bloomlink_owner.secret.secret_file import new_secret
from tests.commands import fail, succeed
from tests.owner.encoding.examples import SECRET, invent, ones, owner_files, study_of, variants

OTHER = SECRET[:-1] + b"\0"


def assert_unrelated(study, first, second):
    for segment in study.segments:
        apart = ones((first ^ second)[segment.words])
        assert apart == pytest.approx(segment.bits / 2, abs=2.5 * segment.bits**0.5)


def test_a_secret_is_32_random_bytes_that_only_its_owner_can_read(tmp_path):
    printed = succeed("owner", "secret", "new", "--out", tmp_path / "secret.key", umask=0)
    secret = (tmp_path / "secret.key").read_bytes()
    assert len(secret) == 32
    assert len(set(secret)) > 20
    assert (tmp_path / "secret.key").stat().st_mode & 0o777 == 0o600
    assert secret.hex() not in printed
    assert len({new_secret() for _ in range(100)}) == 100


@pytest.mark.parametrize("phrase", ["", "swordfish\n", "swordfish" + "!" * 23])
def test_a_passphrase_is_refused(tmp_path, phrase):
    files = owner_files(tmp_path, study_of("clk"), invent(3))
    (tmp_path / "secret.key").write_text(phrase)
    message = fail("owner", "encode", *files, "--out", tmp_path / "a.enc")
    assert "never a passphrase" in message
    assert "swordfish" not in message


def test_a_secret_typed_as_an_argument_is_neither_used_nor_echoed(tmp_path):
    files = owner_files(tmp_path, study_of("clk"), invent(3))[:-1]
    message = fail("owner", "encode", *files, SECRET.hex(), "--out", tmp_path / "a.enc")
    assert "--secret" in message
    assert SECRET.hex() not in message


@pytest.mark.parametrize("secret", [b"", None, "x" * 32])
def test_nothing_is_encoded_without_a_secret(secret):
    with pytest.raises(BloomlinkError, match="32 random bytes"):
        Encoder(study_of("clk"), secret)


@pytest.mark.parametrize("hashing", Hashing)
@pytest.mark.parametrize("scheme", Scheme)
def test_another_secret_or_study_id_makes_every_segment_unrelated(scheme, hashing):
    study = study_of(scheme, hashing=hashing, weights={"given": 1, "family": 1, "parent": 1})
    renamed = parse_study(study_text(study).replace(study.id, "f" * 32).encode(), "study")
    record = variants(study)[0]
    assert_unrelated(study, record, variants(study, secret=OTHER)[0])
    assert_unrelated(study, record, variants(renamed)[0])


def test_keys_follow_the_encoding_settings_and_not_the_bytes_of_the_file():
    weights = {"given": 1, "family": 2}
    study = study_of("diffused", weights=weights)
    same = study_of("diffused", weights=dict(reversed(weights.items())), expected_rows=5)
    same = parse_study(b"# A comment.\n" + study_text(same).encode(), "study")
    assert np.array_equal(variants(study), variants(same))
    changed = study_of("diffused", weights=weights | {"family": 2.001})
    assert_unrelated(study, variants(study)[0], variants(changed)[0])


def test_the_key_check_tells_secrets_apart_and_is_no_key(monkeypatch):
    study, used, derive = study_of("diffused"), [], Keys.derive
    check = key_check(study, SECRET)
    assert check not in (key_check(study, OTHER), key_check(study_of("clk"), SECRET))
    monkeypatch.setattr(Keys, "derive", lambda *given: used.append(derive(*given)) or used[-1])
    Encoder(study, SECRET)
    assert len(set(used)) > 10
    assert not {check, SECRET} & set(used)
    assert repr(SECRET) not in repr(Keys.of(study, SECRET))


def test_an_encoder_holds_derived_keys_and_a_handle_gives_up_nothing():
    study, handle = study_of("diffused"), Secret(SECRET)
    assert SECRET not in pickle.dumps(Keys.of(study, handle))
    assert Keys.of(study, handle) != Keys.of(study_of("clk"), handle)
    assert repr(SECRET) not in repr(handle)
    assert [name for name in dir(handle) if not name.startswith("_")] == ["keys", "load"]
    with pytest.raises(TypeError, match="stays in its process"):
        pickle.dumps(handle)


def test_keys_do_not_follow_the_year_in_which_a_study_was_drafted():
    study = study_of("clk")
    settings = study.model_dump()
    for field in settings["fields"]:
        field["pivot_year"] = 2031 if field["kind"] == "birth_date" else None
    later = study.model_validate(settings)
    assert later.digest != study.digest
    assert Keys.of(later, SECRET) == Keys.of(study, SECRET)
