"""Making the secret, and sending it to other owners by a route that may read or swap any file.

The sender seals the secret to each recipient's public key with HPKE (RFC 9180) and signs the
whole. Each side trusts a key only because its fingerprint matches one heard from its owner.
No function here returns the secret, so no notebook shows or saves it.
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
from bloomlink_common.formats.keys import Key, KeyDocument, fingerprint_of, write_key_pair
from bloomlink_common.runtime.outputs import File, Output, written
from bloomlink_owner.secret import secret_file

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


def new_secret(out: File, *, force: bool = False) -> Path:
    """Write a new secret."""
    secret_file.save_secret(secret_file.new_secret(), Path(out), force=force)
    return Path(out)


def keygen(out: File, *, force: bool = False) -> str:
    """Write a private key, and beside it NAME.public. Returns the fingerprint."""
    key = PrivateKey(sealing=secrets.token_bytes(32), signing=secrets.token_bytes(32))
    write_key_pair(Path(out), key, key.public, force=force)
    return key.public.fingerprint


def fingerprint(key: File) -> str:
    """The digits by which other owners recognise the public half of this private key."""
    return PrivateKey.load(Path(key)).public.fingerprint


def seal_secret(
    secret: File,
    key: File,
    to: Sequence[File],
    fingerprints: Sequence[str],
    out: File,
    *,
    force: bool = False,
) -> str:
    """Seal the secret to public keys with these fingerprints. Returns your own fingerprint."""
    _SEALED_FILE.check(out, force=force, inputs=[secret, key, *to])
    if len(to) > limits.MAX_PARTIES:
        raise BloomlinkError(f"A secret can be sealed to at most {limits.MAX_PARTIES} keys.")
    content, private = secret_file.load_secret(Path(secret)), PrivateKey.load(Path(key))
    envelopes = []
    for path in map(Path, to):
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
    with written(Path(out)) as file:
        file.write(sealed.content())
    return private.public.fingerprint


def open_secret(
    sealed: File, key: File, fingerprint: str, out: File, *, force: bool = False
) -> Path:
    """Write the secret that the owner of this fingerprint sealed to your key."""
    secret_file.SECRET_FILE.check(out, force=force, inputs=[sealed, key])
    document, private = SealedSecret.load(Path(sealed)), PrivateKey.load(Path(key))
    if not document.sender.matches(fingerprint):
        raise BloomlinkError(
            f"{sealed} was not sealed by the owner of that fingerprint. Ask the sender to read it "
            "out again; if it is right, the file was replaced on its way."
        )
    context = _context(document.sender)
    try:
        signer = Ed25519PublicKey.from_public_bytes(document.sender.signing)
        signer.verify(document.signature, context + b"".join(document.envelopes))
    except InvalidSignature:
        raise BloomlinkError(
            f"{sealed} was changed after it was signed. Ask the sender for another copy."
        ) from None
    opener = X25519PrivateKey.from_private_bytes(private.sealing)
    for envelope in document.envelopes:
        with suppress(InvalidTag):
            secret = _SUITE.decrypt(envelope, opener, context)
            secret_file.save_secret(secret, Path(out), force=force)
            return Path(out)
    raise BloomlinkError(
        f"{sealed} was not sealed to {key}. "
        "Send your public key to the sender, who must seal again."
    )


def _context(sender: PublicKey) -> bytes:
    """Names the sender inside each envelope, so that nobody else can sign it as their own."""
    return _CONTEXT + sender.sealing + sender.signing
