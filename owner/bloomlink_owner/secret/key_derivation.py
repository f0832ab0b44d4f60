"""Key derivation. Every key that decides a bit comes from here."""

from dataclasses import dataclass, field
from typing import Self

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_owner.secret.secret_file import SECRET_BYTES

KEY_BYTES = 32


@dataclass(frozen=True)
class Keys:
    """The keys of one secret in one study."""

    secret: bytes = field(repr=False)
    salt: bytes

    def __post_init__(self) -> None:
        if not isinstance(self.secret, bytes) or len(self.secret) != SECRET_BYTES:
            raise BloomlinkError(
                f"A secret is {SECRET_BYTES} random bytes, never a passphrase. "
                "Make one with `owner secret new`."
            )

    @classmethod
    def of(cls, study: Study, secret: bytes) -> Self:
        """The salt binds the keys to the study's random ID and to its encoding settings."""
        return cls(secret, study.key_salt)

    def derive(self, *purpose: str | int) -> bytes:
        """HKDF-SHA256. No part of a purpose holds a slash, so no two purposes read the same."""
        info = "/".join(map(str, ("bloomlink", *purpose)))
        return HKDF(SHA256(), KEY_BYTES, self.salt, info.encode()).derive(self.secret)


def key_check(study: Study, secret: bytes) -> bytes:
    """Equal for two owners of one study only if their secrets are, and of no other use."""
    return Keys.of(study, secret).derive("key check")
