"""Making the secret and passing it on. It is never returned, so no notebook shows or saves it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from bloomlink_owner.secret import sealed_secret, write_new_secret

_File = str | PathLike[str]


def new_secret(out: _File, *, force: bool = False) -> Path:
    """Write a new secret."""
    write_new_secret(Path(out), force=force)
    return Path(out)


def keygen(out: _File, *, force: bool = False) -> str:
    """Write a private key, and beside it NAME.public. Returns the fingerprint."""
    return sealed_secret.new_key_pair(Path(out), force=force)[1].fingerprint


def fingerprint(key: _File) -> str:
    """The digits by which other owners recognise the public half of this private key."""
    return sealed_secret.PrivateKey.load(Path(key)).public.fingerprint


def seal_secret(
    secret: _File,
    key: _File,
    to: Sequence[_File],
    fingerprints: Sequence[str],
    out: _File,
    *,
    force: bool = False,
) -> str:
    """Seal the secret to public keys with these fingerprints. Returns your own fingerprint."""
    keys = Path(key), [*map(Path, to)]
    return sealed_secret.seal(Path(secret), *keys, fingerprints, Path(out), force=force).fingerprint


def open_secret(
    sealed: _File, key: _File, fingerprint: str, out: _File, *, force: bool = False
) -> Path:
    """Write the secret that the owner of this fingerprint sealed to your key."""
    sealed_secret.unseal(Path(sealed), Path(key), fingerprint, Path(out), force=force)
    return Path(out)
