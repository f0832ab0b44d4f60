"""A payload: each row's kept columns under the row's own key, and the whole for the recipient.

A row is padded and cut into blocks of one size, each under AES-128-GCM. The blocks lie in the order
of their locators, which look random. So without a row's key, nobody can tell its place, its length,
or which blocks belong together.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
import polars as pl
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel, ConfigDict, Field

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes, Integers
from bloomlink_common.formats.frames import PAYLOAD
from bloomlink_common.formats.row_keys import LOCATOR_BYTES, as_list, row_keys
from bloomlink_common.formats.sealed_file import unseal, write_sealed
from bloomlink_common.study.schema import Study

MERGED_COLUMNS = ("person_id", "link_quality", "link_probability")
"""What the analyst's tables put before the kept columns."""

_SEPARATOR, _NEXT_ROW, _ESCAPE = "\x1f", "\x1e", "\x1b"
_SPECIAL, _ESCAPED = [_ESCAPE, _SEPARATOR, _NEXT_ROW], [f"{_ESCAPE}{n}" for n in range(3)]
_PADDING = b"\xff"
"""No UTF-8 text has this byte. A row's last block ends with it, and no other does."""
_TAG_BYTES = 16
_NONCE_BYTES = 8
"""Drawn for each payload, since a row keeps its key. The block's number completes the nonce."""
_BLOCK_SIZES = tuple(1 << power for power in range(5, 15))
_BLOCK_COST = 128
"""A block's locator, its tag and the time to seal it, counted as so many bytes."""
_ROWS_AT_ONCE = 1 << 15


class PayloadFacts(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="hex", val_json_bytes="hex")

    study_digest: bytes
    columns: Annotated[list[str], Field(min_length=1, max_length=limits.MAX_COLUMNS)]
    block_bytes: Annotated[int, Field(ge=_BLOCK_SIZES[0], le=_BLOCK_SIZES[-1])]
    nonce: Annotated[bytes, Field(min_length=_NONCE_BYTES, max_length=_NONCE_BYTES)]

    @property
    def record_bytes(self) -> int:
        return LOCATOR_BYTES + self.block_bytes + _TAG_BYTES

    def nonce_of(self, block: int) -> bytes:
        return self.nonce + block.to_bytes(4)


def row_texts(cells: pl.DataFrame) -> pl.Series:
    """Each row of text cells as one string of bytes."""
    escaped = pl.all().fill_null("").str.replace_many(_SPECIAL, _ESCAPED)
    return cells.select(pl.concat_str(escaped, separator=_SEPARATOR).cast(pl.Binary)).to_series()


def write_payload(
    file: BinaryIO, study: Study, columns: Sequence[str], texts: pl.Series, handles: Bytes
) -> None:
    """Seal the `row_texts`, whose rows have these handles, for the study's recipient."""
    assert study.recipient
    texts, handles = _one_for_each_handle(texts, handles)
    lengths = texts.bin.size().to_numpy().astype(np.int64)
    size = min(_BLOCK_SIZES, key=lambda size: (lengths // size + 1).sum() * (size + _BLOCK_COST))
    facts = PayloadFacts(
        study_digest=study.digest,
        columns=list(columns),
        block_bytes=size,
        nonce=secrets.token_bytes(_NONCE_BYTES),
    )
    content = bytearray()
    for span in _spans(len(texts)):
        locators, keys = row_keys(study.digest, handles[span])
        for part in _sealed_blocks(facts, texts[span], lengths[span] // size, locators, keys):
            content += part
    records = np.frombuffer(content, np.uint8).reshape(-1, facts.record_bytes)
    order = np.argsort(_halves(records[:, :LOCATOR_BYTES])["high"].to_numpy())
    batches = (records.take(order[span], axis=0) for span in _spans(len(order)))
    write_sealed(file, PAYLOAD, study.recipient.public_key, facts, batches)


class Payload:
    """As the recipient holds it: its facts are open, and each row is still sealed."""

    def __init__(self, path: Path, key: X25519PrivateKey) -> None:
        self.source = str(path)
        with path.open("rb") as file:
            frames = PAYLOAD.read(file, self.source)
            self.facts, content = unseal(frames, PAYLOAD, key, PayloadFacts, self.source)
        names = [*MERGED_COLUMNS, *self.facts.columns]
        if len(content) % self.facts.record_bytes or len(set(names)) < len(names):
            raise PAYLOAD.refusal(self.source, "is malformed")
        self.records: Bytes = np.frombuffer(content, np.uint8).reshape(-1, self.facts.record_bytes)
        self._index = _halves(self.records[:, :LOCATOR_BYTES]).with_row_index("place")

    def find(self, locators: Bytes) -> Integers:
        """The place of each locator's block, or -1."""
        wanted = _halves(locators).with_row_index("row")
        found = wanted.join(self._index, on=["high", "low"])
        places = np.full(len(locators), -1)
        places[found["row"].to_numpy()] = found["place"].to_numpy()
        return places

    def rows(self, places: Integers, keys: Bytes) -> tuple[pl.DataFrame, Integers]:
        """The rows whose first blocks are at these places, and how many there are at each.

        An empty cell is null.
        """
        try:
            texts = self._blocks(places, keys, 0)
            rows = [row for row, text in enumerate(texts) if not text.endswith(_PADDING)]
            number = 0
            while rows:
                places = self.find(_later_locators(keys[rows], number := number + 1))
                for row, more in zip(rows, self._blocks(places, keys[rows], number), strict=True):
                    texts[row] += more
                rows = [row for row in rows if not texts[row].endswith(_PADDING)]
            joined = pl.Series([text.rstrip(_PADDING) for text in texts], dtype=pl.Binary)
            del texts
            each = joined.cast(pl.String).str.split(_NEXT_ROW)
            return _cells(each.explode(), self.facts.columns), each.list.len().to_numpy()
        except (InvalidTag, pl.exceptions.PolarsError):
            raise PAYLOAD.refusal(self.source, "holds a row that its key does not open") from None

    def _blocks(self, places: Integers, keys: Bytes, number: int) -> list[bytes]:
        nonce, opened = self.facts.nonce_of(number), []
        for span in _spans(len(places)):
            blocks = as_list(self.records[places[span], LOCATOR_BYTES:])
            pairs = zip(as_list(keys[span]), blocks, strict=True)
            opened += [AESGCM(key).decrypt(nonce, block, None) for key, block in pairs]
        return opened


def _one_for_each_handle(texts: pl.Series, handles: Bytes) -> tuple[pl.Series, Bytes]:
    """The rows of one person number share a handle, and so are sealed together."""
    rows = _halves(handles).with_columns(text=texts).with_row_index("row")
    if rows["high"].n_unique() == len(rows):
        return texts, handles
    text = pl.col("text").cast(pl.String).str.join(_NEXT_ROW).cast(pl.Binary)
    people = rows.group_by("high", "low").agg(pl.col("row").first(), text)
    return people["text"], handles[people["row"].to_numpy()]


def _sealed_blocks(
    facts: PayloadFacts, texts: pl.Series, last: Integers, locators: Bytes, keys: Bytes
) -> Iterator[bytes]:
    """The records of every row's first block, then of the second blocks, and so on.

    `last` is the number of each row's last block.
    """
    size, rows = facts.block_bytes, np.arange(len(texts))
    for number in range(last.max() + 1):
        if number:
            rows = np.flatnonzero(last >= number)
            locators = _later_locators(keys[rows], number)
        nonce, pieces = facts.nonce_of(number), texts.gather(rows).bin.slice(number * size, size)
        blocks = [
            AESGCM(key).encrypt(nonce, piece.ljust(size, _PADDING), None)
            for key, piece in zip(as_list(keys[rows]), pieces.to_list(), strict=True)
        ]
        sealed = np.frombuffer(b"".join(blocks), np.uint8).reshape(len(rows), -1)
        yield np.hstack([locators, sealed]).tobytes()


def _later_locators(keys: Bytes, number: int) -> Bytes:
    """Where a long row goes on. Only its key tells."""
    ending = b"block" + number.to_bytes(4)
    digests = b"".join([hashlib.sha256(key + ending).digest() for key in as_list(keys)])
    return np.frombuffer(digests, np.uint8).reshape(len(keys), -1)[:, :LOCATOR_BYTES]


def _cells(texts: pl.Series, columns: list[str]) -> pl.DataFrame:
    cells = texts.str.split_exact(_SEPARATOR, len(columns) - 1).struct.unnest()
    cells = cells.select(pl.all().str.replace_many(_ESCAPED, _SPECIAL).replace("", None))
    cells.columns = columns
    return cells


def _halves(locators: Bytes) -> pl.DataFrame:
    high, low = np.ascontiguousarray(locators).view(">u8").astype(np.uint64).T
    return pl.DataFrame({"high": high, "low": low})


def _spans(rows: int) -> Iterable[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE))
