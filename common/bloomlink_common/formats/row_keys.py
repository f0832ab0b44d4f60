"""What opens one row of a payload. Its owner and the linker both derive it from the handle."""

import hashlib

import numpy as np

from bloomlink_common.arrays import Bytes
from bloomlink_common.formats.frames import HANDLE_BYTES

LOCATOR_BYTES = KEY_BYTES = 16
_ROWS_AT_ONCE = 1 << 16


def row_keys(study_digest: bytes, handles: Bytes) -> tuple[Bytes, Bytes]:
    """Each row's locator, which finds it in a payload, and its AES key: (rows, 16) each.

    They are the halves of SHA-256 of the handle and the study: the one-step derivation of NIST
    SP 800-56C. So they show nothing of the handle, and open nothing under another study.
    """
    counter, info, sha256 = (1).to_bytes(4), b"row" + study_digest, hashlib.sha256
    digests = bytearray()
    for start in range(0, len(handles), _ROWS_AT_ONCE):
        some = as_list(handles[start : start + _ROWS_AT_ONCE].reshape(-1, HANDLE_BYTES))
        digests += b"".join([sha256(counter + handle + info).digest() for handle in some])
    both = np.frombuffer(digests, np.uint8).reshape(-1, LOCATOR_BYTES + KEY_BYTES)
    return both[:, :LOCATOR_BYTES], both[:, LOCATOR_BYTES:]


def as_list(rows: Bytes) -> list[bytes]:
    """The bytes of each row of a matrix."""
    listed: list[bytes] = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel().tolist()
    return listed
