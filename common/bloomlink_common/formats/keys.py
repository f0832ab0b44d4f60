"""Small JSON files that hold keys, and the fingerprints by which people compare keys."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written

Key = Annotated[bytes, Field(min_length=32, max_length=32, repr=False)]

_DIGITS = 30
_KEY_FILE = Output("a key")


class KeyDocument(BaseModel):
    """Each kind has a field `holds`, whose fixed value names it."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", ser_json_bytes="hex", val_json_bytes="hex"
    )
    maker: ClassVar[str] = "owner secret"
    """The command that writes it."""

    version: Literal[1] = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file:
            content = file.read(limits.MAX_KEY_FILE_BYTES)
        try:
            return cls.model_validate_json(content)
        except ValidationError:
            raise BloomlinkError(
                f"{path} is not a {cls.model_fields['holds'].default} that this release can read. "
                f"Use an exact copy of the file that `{cls.maker}` wrote."
            ) from None

    def content(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


class RecipientKey(KeyDocument):
    """An analyst's X25519 key. No owner's key can be mistaken for one, nor one for an owner's."""

    maker: ClassVar[str] = "analyst keygen"

    holds: Literal["recipient's public key"] = "recipient's public key"
    sealing: Key

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(b"bloomlink recipient 1" + self.sealing)


def fingerprint_of(content: bytes) -> str:
    """Thirty digits, about 100 bits: too many to match with a made-up key."""
    digits = f"{int.from_bytes(hashlib.sha256(content).digest()) % 10**_DIGITS:0{_DIGITS}}"
    return "-".join(re.findall(".....", digits))


def public_path(private: Path) -> Path:
    return private.parent / f"{private.stem}.public"


def write_key_pair(path: Path, private: KeyDocument, public: KeyDocument, *, force: bool) -> None:
    """Write a private key to `path`, and its public key beside it."""
    if public_path(path) == path:
        raise BloomlinkError("The private key's name must not end in .public. Choose another name.")
    _KEY_FILE.check(path, public_path(path), force=force)
    with written(public_path(path)) as public_file, written(path, private=True) as private_file:
        public_file.write(public.content())
        private_file.write(private.content())
