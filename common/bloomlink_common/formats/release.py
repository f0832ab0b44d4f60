"""A release, which is the recipient's result: the cohort's rows, and the keys that open them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, BinaryIO

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from bloomlink_common import limits
from bloomlink_common.formats.frames import RELEASE
from bloomlink_common.formats.keys import RecipientKey
from bloomlink_common.formats.result_file import CLUSTER_ID_BYTES
from bloomlink_common.formats.row_keys import KEY_BYTES, LOCATOR_BYTES
from bloomlink_common.formats.sealed_file import unseal, write_sealed
from bloomlink_common.study.recipient import PartyName
from bloomlink_common.v1.streams_pb2 import SealedFrame

RELEASED_ROW = np.dtype(
    [
        ("person_id", "u1", CLUSTER_ID_BYTES),
        ("locator", "u1", LOCATOR_BYTES),
        ("key", "u1", KEY_BYTES),
        ("party", "u1"),
        ("outcome", "u1"),
        ("percent", "u1"),  # the link's probability or, for a near miss, that of the link not made
    ]
)
_ROWS_AT_ONCE = 1 << 16


class Outcome(IntEnum):
    """Whether a row is linked to another party's and, if not, why."""

    LINKED = 0
    NEAR_MISS = 1
    NO_MATCH = 2
    TOO_EMPTY = 3


class _Facts(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="hex", val_json_bytes="hex")


class ReleasedParty(_Facts):
    name: PartyName
    in_cohort: bool
    samples: list[Annotated[bytes, Field(min_length=LOCATOR_BYTES, max_length=LOCATOR_BYTES)]]
    """A few locators without their keys, which show the party's payload if no row is released."""


class ReleaseFacts(_Facts):
    study_id: str
    study_digest: bytes
    run: int
    standing: bool
    parties: Annotated[list[ReleasedParty], Field(min_length=1, max_length=limits.MAX_PARTIES)]
    threshold: float
    unit: str
    hidden: Annotated[float, Field(ge=0)]
    """For each true link that the linker scored, how many it could not see."""
    caution: str | None
    """Why the run is not reliable, if it is not."""
    warnings: list[str]


@dataclass(frozen=True)
class Release:
    facts: ReleaseFacts
    rows: NDArray[np.void]
    """Of the type RELEASED_ROW, by person_id."""


def write_release(file: BinaryIO, release: Release, recipient: RecipientKey) -> None:
    """Sealed, because an owner who read it would see which of its rows are in the cohort."""
    rows = release.rows
    batches = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
    write_sealed(file, RELEASE, recipient, release.facts, batches)


def open_release(frames: Iterable[SealedFrame], key: X25519PrivateKey, source: str) -> Release:
    facts, content = unseal(frames, RELEASE, key, ReleaseFacts, source)
    if not len(content) % RELEASED_ROW.itemsize:
        rows = np.frombuffer(content, RELEASED_ROW)
        if (rows["party"] < len(facts.parties)).all() and (rows["outcome"] < len(Outcome)).all():
            return Release(facts, rows)
    raise RELEASE.refusal(source, "is malformed")
