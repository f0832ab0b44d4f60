"""clkhash's key derivation, from a secret that may be a passphrase."""

import re
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256, SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_owner.secret.secret_file import read_secret_file


def clkhash_keys(
    path: Path, hash_name: str, length: int, salt: bytes | None, info: bytes | None
) -> bytes:
    """`length` bytes of HKDF from the file's content, less the line ending if that is text."""
    content = secret = read_secret_file(path, limits.MAX_KEY_FILE_BYTES + 1)
    with suppress(UnicodeDecodeError):
        secret = re.sub(r"\r?\n\Z", "", content.decode()).encode()
    if not secret or len(content) > limits.MAX_KEY_FILE_BYTES:
        raise BloomlinkError(
            f"{path} must hold the secret that you gave clkhash, and nothing else: "
            f"from 1 to {limits.MAX_KEY_FILE_BYTES:,} bytes."
        )
    if secret != content:
        progress.say(f"The line ending that closes {path} is not part of the secret.")
    return HKDF(SHA256() if hash_name == "SHA256" else SHA512(), length, salt, info).derive(secret)
