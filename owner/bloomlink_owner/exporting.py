"""Encoded records in other tools' terms: bit arrays, and the JSON that anonlink reads."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from bloomlink_common import progress
from bloomlink_common.arrays import Bytes, Words
from bloomlink_common.encoded_file import open_encoded
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.outputs import written


def joined(words: Words, segment_bits: Sequence[int]) -> Bytes:
    """Each record's segments end to end, first bit highest, padded with zeros to a whole byte."""
    used = np.concatenate([np.arange(-(-bits // 64) * 64) < bits for bits in segment_bits])
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    return np.packbits(bits if used.all() else bits.compress(used, axis=1), axis=1)


def write_clks(path: Path, batches: Iterable[Bytes]) -> None:
    """Write {"clks": [base64…]}, one entry for each row of bytes."""
    with written(path) as file:
        file.write(b'{"clks": [')
        separator = b'"'
        for batch in batches:
            file.write(separator + b'", "'.join(base64.b64encode(row.data) for row in batch) + b'"')
            separator = b', "'
        file.write(b"]}\n")


def export(encoded: Path, out: Path) -> int:
    """Write an encoded file's records as JSON, in upload order, and count them."""
    if out.exists() and out.suffix.lower() != ".json":
        raise BloomlinkError(f"{out} already exists and is not a .json file. Choose another name.")
    with open_encoded(encoded) as upload, progress.bar("Exporting", upload.header.rows) as advance:

        def batches() -> Iterable[Bytes]:
            for batch in upload.batches():
                yield joined(batch.words, upload.header.segment_bits)
                advance(len(batch.words))

        write_clks(out, batches())
        return upload.header.rows
