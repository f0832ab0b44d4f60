"""The owners' secret: 32 random bytes in a file that only its owner can read."""

import secrets
import string
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written

SECRET_BYTES = 32
SECRET_FILE = Output("a secret")


def new_secret() -> bytes:
    return secrets.token_bytes(SECRET_BYTES)


def save_secret(secret: bytes, path: Path, *, force: bool = False) -> None:
    SECRET_FILE.check(path, force=force)
    with written(path, private=True) as file:
        file.write(secret)


def read_secret_file(path: Path, most: int) -> bytes:
    """The first bytes of a file. A bare word that names none may be a secret, and is not echoed."""
    if not path.suffix and len(path.parts) == 1 and not path.exists():
        raise BloomlinkError(
            "That secret file does not exist. --secret takes a path, never a secret."
        )
    with path.open("rb") as file:
        return file.read(most)


def load_secret(path: Path) -> bytes:
    secret = read_secret_file(path, SECRET_BYTES + 1)
    # Fewer than one random secret in 10^13 is all text, and every passphrase is.
    if len(secret) != SECRET_BYTES or set(secret) <= set(string.printable.encode()):
        raise BloomlinkError(
            f"{path} is not a secret: a secret is {SECRET_BYTES} random bytes, never a passphrase. "
            "Use an exact copy of the file that `owner secret new` wrote."
        )
    return secret
