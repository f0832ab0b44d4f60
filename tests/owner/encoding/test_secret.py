"""`owner secret`: making the secret and passing it on sealed."""

import json
import shutil

import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.secret import sharing
from bloomlink_owner.secret.secret_file import load_secret, new_secret, save_secret
from tests.commands import fail, succeed


@pytest.fixture
def prints(tmp_path, monkeypatch):
    """The fingerprints of owners a and b and of the linker, whose keys are in the folder."""
    monkeypatch.chdir(tmp_path)
    save_secret(new_secret(), tmp_path / "secret.key")
    save_secret(new_secret(), tmp_path / "linker.key")
    return {name: sharing.keygen(tmp_path / f"{name}.private") for name in ("a", "b", "linker")}


def sealed_for_b(folder, prints, sender="a", secret="secret.key"):
    keys = folder / f"{sender}.private", [folder / "b.public"]
    sharing.seal_secret(folder / secret, *keys, [prints["b"]], folder / "for-b", force=True)
    return json.loads((folder / "for-b").read_text())


def opened(folder, sealed, key, fingerprint):
    (folder / "sealed").write_text(json.dumps(sealed))
    out = folder / "opened.key"
    sharing.open_secret(folder / "sealed", folder / f"{key}.private", fingerprint, out, force=True)
    return load_secret(out)


def test_a_new_secret_replaces_an_old_one_only_when_forced(tmp_path):
    path = tmp_path / "secret.key"
    succeed("owner", "secret", "new", "--out", path)
    first = load_secret(path)
    assert "--force" in fail("owner", "secret", "new", "--out", path)
    assert load_secret(path) == first
    succeed("owner", "secret", "new", "--out", path, "--force")
    assert load_secret(path) != first


def test_owners_pass_the_secret_by_their_fingerprints(tmp_path, prints):
    heard = succeed("owner", "secret", "keygen", "--out", "c.private").split()[-1]
    assert heard in succeed("owner", "secret", "fingerprint", "--key", "c.private")
    sender = succeed(
        "owner", "secret", "seal", "secret.key", "--key", "a.private", "--out", "sealed",
        "--to", "b.public", "--fingerprint", prints["b"].replace("-", " "),
        "--to", "c.public", "--fingerprint", heard,
    ).split()[-1]  # fmt: skip
    for name in "bc":
        options = "--key", f"{name}.private", "--fingerprint", sender, "--out", f"{name}.key"
        succeed("owner", "secret", "open", "sealed", *options)
        assert load_secret(tmp_path / f"{name}.key") == load_secret(tmp_path / "secret.key")
    assert (tmp_path / "c.key").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "c.private").stat().st_mode & 0o777 == 0o600


def test_the_linker_cannot_read_the_secret(tmp_path, prints):
    sealed = sealed_for_b(tmp_path, prints)
    assert load_secret(tmp_path / "secret.key").hex() not in json.dumps(sealed)
    with pytest.raises(BloomlinkError, match="not sealed to"):
        opened(tmp_path, sealed, "linker", prints["a"])


def test_a_swapped_public_key_is_refused(tmp_path, prints):
    shutil.copy(tmp_path / "linker.public", tmp_path / "b.public")
    with pytest.raises(BloomlinkError, match="matches no --fingerprint"):
        sealed_for_b(tmp_path, prints)


def test_a_swapped_secret_is_refused(tmp_path, prints):
    real = sealed_for_b(tmp_path, prints)
    other = sealed_for_b(tmp_path, prints, "linker", "linker.key")
    assert opened(tmp_path, real, "b", prints["a"]) == load_secret(tmp_path / "secret.key")
    with pytest.raises(BloomlinkError, match="not sealed by"):
        opened(tmp_path, other, "b", prints["a"])
    for mixed in (other | {"sender": real["sender"]}, real | {"envelopes": other["envelopes"]}):
        with pytest.raises(BloomlinkError, match="changed after it was signed"):
            opened(tmp_path, mixed, "b", prints["a"])


def test_a_file_of_another_kind_gets_one_message_and_no_output(tmp_path, prints):
    options = "--key", "b.private", "--fingerprint", prints["a"], "--out", "b.key"
    assert "is not a sealed secret" in fail("owner", "secret", "open", "a.public", *options)
    assert "is not a private key" in fail("owner", "secret", "fingerprint", "--key", "a.public")
    assert not (tmp_path / "b.key").exists()
