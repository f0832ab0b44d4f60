"""Passing the secret to other owners through hands that may read or swap any file.

The sender seals the secret to each recipient's public key with HPKE (RFC 9180) and signs the
whole. Each side trusts a key only because its fingerprint matches one heard from its owner.
"""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from pydantic import Field

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.keys import (
    Key,
    KeyDocument,
    fingerprint_of,
    public_path,
    write_key_pair,
)
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_owner.secret.secret_file import SECRET_FILE, load_secret, save_secret

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_CONTEXT = b"bloomlink sealed secret 1"
_SEALED_FILE = Output("a sealed secret")

Envelope = Annotated[bytes, Field(min_length=80, max_length=80)]


class PublicKey(KeyDocument):
    holds: Literal["public key"] = "public key"
    sealing: Key
    signing: Key

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(_CONTEXT + self.sealing + self.signing)

    def matches(self, fingerprint: str) -> bool:
        return re.sub(r"[\s-]", "", fingerprint) == self.fingerprint.replace("-", "")


class PrivateKey(KeyDocument):
    holds: Literal["private key"] = "private key"
    sealing: Key
    signing: Key

    @property
    def public(self) -> PublicKey:
        sealing = X25519PrivateKey.from_private_bytes(self.sealing).public_key()
        signing = Ed25519PrivateKey.from_private_bytes(self.signing).public_key()
        return PublicKey(sealing=sealing.public_bytes_raw(), signing=signing.public_bytes_raw())


class SealedSecret(KeyDocument):
    holds: Literal["sealed secret"] = "sealed secret"
    sender: PublicKey
    envelopes: tuple[Envelope, ...]
    signature: bytes


def new_key_pair(path: Path, *, force: bool = False) -> tuple[Path, PublicKey]:
    """Write a private key to `path`, and its public key beside it."""
    key = PrivateKey(sealing=secrets.token_bytes(32), signing=secrets.token_bytes(32))
    write_key_pair(path, key, key.public, force=force)
    return public_path(path), key.public


def seal(
    secret: Path,
    key: Path,
    to: Sequence[Path],
    fingerprints: Sequence[str],
    out: Path,
    *,
    force: bool = False,
) -> PublicKey:
    """Seal the secret to the public keys `to`, which must have these fingerprints.

    Returns the sender's own public key.
    """
    _SEALED_FILE.check(out, force=force, inputs=[secret, key, *to])
    if len(to) > limits.MAX_PARTIES:
        raise BloomlinkError(f"A secret can be sealed to at most {limits.MAX_PARTIES} keys.")
    content, private = load_secret(secret), PrivateKey.load(key)
    envelopes = []
    for path in to:
        recipient = PublicKey.load(path)
        if not any(map(recipient.matches, fingerprints)):
            raise BloomlinkError(
                f"{path} matches no --fingerprint, so it may have been replaced on its way. "
                "Ask its owner to read out the fingerprint again, and to send the key again."
            )
        public = X25519PublicKey.from_public_bytes(recipient.sealing)
        envelopes.append(_SUITE.encrypt(content, public, _context(private.public)))
    signer = Ed25519PrivateKey.from_private_bytes(private.signing)
    signature = signer.sign(_context(private.public) + b"".join(envelopes))
    sealed = SealedSecret(sender=private.public, envelopes=tuple(envelopes), signature=signature)
    with written(out) as file:
        file.write(sealed.content())
    return private.public


def unseal(path: Path, key: Path, fingerprint: str, out: Path, *, force: bool = False) -> None:
    """Write the secret in a sealed file, if the owner of this fingerprint sealed it to this key."""
    SECRET_FILE.check(out, force=force, inputs=[path, key])
    sealed, private = SealedSecret.load(path), PrivateKey.load(key)
    if not sealed.sender.matches(fingerprint):
        raise BloomlinkError(
            f"{path} was not sealed by the owner of that fingerprint. Ask the sender to read it "
            "out again; if it is right, the file was replaced on its way."
        )
    context = _context(sealed.sender)
    try:
        signer = Ed25519PublicKey.from_public_bytes(sealed.sender.signing)
        signer.verify(sealed.signature, context + b"".join(sealed.envelopes))
    except InvalidSignature:
        raise BloomlinkError(
            f"{path} was changed after it was signed. Ask the sender for another copy."
        ) from None
    opener = X25519PrivateKey.from_private_bytes(private.sealing)
    for envelope in sealed.envelopes:
        with suppress(InvalidTag):
            return save_secret(_SUITE.decrypt(envelope, opener, context), out, force=force)
    raise BloomlinkError(
        f"{path} was not sealed to {key}. Send your public key to the sender, who must seal again."
    )


def _context(sender: PublicKey) -> bytes:
    """Names the sender inside each envelope, so that nobody else can sign it as their own."""
    return _CONTEXT + sender.sealing + sender.signing
