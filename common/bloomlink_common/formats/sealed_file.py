"""A file that only the recipient can read: some facts as JSON, and then records of one size.

A fresh file key is sealed to the recipient with HPKE (RFC 9180). The content is cut into chunks
under AES-256-GCM, whose nonces count them and mark the last (the STREAM construction), so that no
chunk can be changed, moved or dropped.
"""

import secrets
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO, TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import BATCH_BYTES, Framing
from bloomlink_common.formats.keys import RecipientKey
from bloomlink_common.v1.streams_pb2 import SealedFrame, SealedHeader

FORMAT = 1
Facts = TypeVar("Facts", bound=BaseModel)

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_LENGTH_BYTES = 4


def write_sealed(
    file: BinaryIO,
    kind: Framing[SealedFrame],
    recipient: RecipientKey,
    facts: BaseModel,
    records: Iterable[NDArray[Any]],
) -> None:
    text = facts.model_dump_json().encode()
    opening = len(text).to_bytes(_LENGTH_BYTES, "little") + text
    parts = chain([opening], (batch.tobytes() for batch in records))
    kind.write(file, _frames(kind, recipient, parts))


def unseal(
    stream: Iterable[SealedFrame],
    kind: Framing[SealedFrame],
    key: X25519PrivateKey,
    facts: type[Facts],
    source: str,
) -> tuple[Facts, memoryview]:
    """The facts and the records' bytes, once all are known to be as they were sealed."""
    frames = iter(stream)
    header = next(frames, SealedFrame()).header
    _check_header(header, kind, key, source)
    content, ended = bytearray(), False
    try:
        cipher = AESGCM(_SUITE.decrypt(header.file_key, key, _context(kind)))
        for number, frame in enumerate(frames):
            ended = frame.HasField("last")
            content += cipher.decrypt(_nonce(number, ended), frame.last or frame.chunk, None)
    except (InvalidTag, ValueError):
        raise kind.refusal(source, "was changed or damaged after it was sealed") from None
    if not ended:
        raise kind.refusal(source, "is truncated")
    start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
    try:
        return facts.model_validate_json(content[_LENGTH_BYTES:start]), memoryview(content)[start:]
    except ValidationError:
        raise kind.refusal(source, "is malformed") from None


def _frames(
    kind: Framing[SealedFrame], recipient: RecipientKey, parts: Iterable[bytes]
) -> Iterator[SealedFrame]:
    file_key = secrets.token_bytes(32)
    try:
        public = X25519PublicKey.from_public_bytes(recipient.sealing)
        sealed = _SUITE.encrypt(file_key, public, _context(kind))
    except ValueError:
        raise BloomlinkError(
            "The study's recipient has no usable key. Draft the study again with the public key "
            "that `analyst keygen` wrote."
        ) from None
    header = SealedHeader(format=FORMAT, recipient=recipient.sealing, file_key=sealed)
    yield SealedFrame(header=header)
    cipher, number, waiting = AESGCM(file_key), 0, bytearray()
    for part in parts:
        waiting += part
        while len(waiting) > BATCH_BYTES:
            chunk = cipher.encrypt(_nonce(number, False), waiting[:BATCH_BYTES], None)
            yield SealedFrame(chunk=chunk)
            del waiting[:BATCH_BYTES]
            number += 1
    yield SealedFrame(last=cipher.encrypt(_nonce(number, True), waiting, None))


def _check_header(
    header: SealedHeader, kind: Framing[SealedFrame], key: X25519PrivateKey, source: str
) -> None:
    own = RecipientKey(sealing=key.public_key().public_bytes_raw())
    if len(header.recipient) != len(own.sealing):
        raise kind.refusal(source, "is truncated or damaged")
    if header.format != FORMAT:
        raise BloomlinkError(
            f"{source} has format version {header.format}, and this release reads "
            f"version {FORMAT}. Use the same release of Bloomlink everywhere."
        )
    if header.recipient != own.sealing:
        theirs = RecipientKey(sealing=header.recipient).fingerprint
        raise BloomlinkError(
            f"{source} was sealed for another key: its fingerprint is {theirs}, and yours is "
            f"{own.fingerprint}. Pass the private key that the study names, and only that "
            "study's files."
        )


def _context(kind: Framing[SealedFrame]) -> bytes:
    """Binds the file key to the kind of file and its format."""
    return b"bloomlink sealed file %d" % FORMAT + kind.signature


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])
