"""Key derivation by HKDF-SHA256 (RFC 5869). Every key that decides a bit comes from here."""

import hmac
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_owner.secret.secret_file import SECRET_BYTES, load_secret

KEY_BYTES = 32


class Secret:
    """A handle on the secret. It derives keys, and cannot be printed, read or pickled."""

    __slots__ = ("__content",)

    def __init__(self, content: "bytes | Secret") -> None:
        if isinstance(content, Secret):
            content = content.__content
        if not isinstance(content, bytes) or len(content) != SECRET_BYTES:
            raise BloomlinkError(
                f"A secret is {SECRET_BYTES} random bytes, never a passphrase. "
                "Make one with `owner secret new`."
            )
        self.__content: bytes = content

    @staticmethod
    def load(path: Path) -> "Secret":
        return Secret(load_secret(path))

    def keys(self, salt: bytes) -> "Keys":
        """HKDF's extract step."""
        return Keys(hmac.digest(salt, self.__content, "sha256"))

    def __reduce__(self) -> NoReturn:
        raise TypeError("A secret stays in its process. Pass the path of its file.")


@dataclass(frozen=True)
class Keys:
    """The keys of one secret in one study. They reveal neither the secret nor another study's."""

    extracted: bytes = field(repr=False)

    @staticmethod
    def of(study: Study, secret: Secret) -> "Keys":
        """The digest binds the keys to the study's random ID and to its encoding settings."""
        return Secret(secret).keys(study.key_salt)

    def derive(self, *purpose: str | int) -> bytes:
        """HKDF's expand step. No part of a purpose holds a slash, so no two read the same."""
        info = "/".join(map(str, ("bloomlink", *purpose)))
        return HKDFExpand(SHA256(), KEY_BYTES, info.encode()).derive(self.extracted)


def key_check(study: Study, secret: Secret) -> bytes:
    """Equal for two owners of one study only if their secrets are, and of no other use."""
    return Keys.of(study, secret).derive("key check")
