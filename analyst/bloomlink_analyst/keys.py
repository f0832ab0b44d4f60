"""The analyst's key pair."""

import secrets
from pathlib import Path
from typing import ClassVar, Literal

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from bloomlink_common.formats.keys import Key, KeyDocument, RecipientKey, write_key_pair
from bloomlink_common.runtime.outputs import File


class AnalystKey(KeyDocument):
    maker: ClassVar[str] = "analyst keygen"

    holds: Literal["recipient's private key"] = "recipient's private key"
    sealing: Key

    @property
    def opener(self) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(self.sealing)

    @property
    def public(self) -> RecipientKey:
        return RecipientKey(sealing=self.opener.public_key().public_bytes_raw())


def analyst_keygen(out: File, *, force: bool = False) -> str:
    """Write an analyst's private key, and beside it NAME.public. Returns the fingerprint."""
    key = AnalystKey(sealing=secrets.token_bytes(32))
    write_key_pair(Path(out), key, key.public, force=force)
    return key.public.fingerprint
