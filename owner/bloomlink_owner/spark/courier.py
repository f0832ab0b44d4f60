"""What passes between the driver and its executors is sealed, because Spark may write it to disk.

The key comes from the secret, which each side reads from its own file. Spark learns only the path.
"""

import pickle
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.secret import Secret

_NONCE_BYTES = 12


@dataclass(frozen=True)
class Courier:
    secret_file: Path
    salt: bytes = field(default_factory=lambda: secrets.token_bytes(32))

    def secret(self) -> Secret:
        if not self.secret_file.is_file():
            raise BloomlinkError(
                f"A machine of the Spark cluster has no {self.secret_file}. Give every machine "
                "a copy of the secret at that path, which its executors may read."
            )
        return Secret.load(self.secret_file)

    def seal(self, value: object) -> bytes:
        from pyspark import cloudpickle

        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher().encrypt(nonce, cloudpickle.dumps(value), None)

    def open(self, sealed: bytes) -> Any:
        try:
            content = self._cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        except InvalidTag:
            raise BloomlinkError(
                f"A Spark executor has another secret in {self.secret_file}. "
                "Give every machine an exact copy."
            ) from None
        return pickle.loads(content)

    def _cipher(self) -> AESGCM:
        return AESGCM(self.secret().keys(self.salt).derive("spark courier"))
