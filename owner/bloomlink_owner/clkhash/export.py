"""Writing filters as the JSON that anonlink reads."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes, Words
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_owner.uploads.row_map import map_path

CLKS_FILE = Output("a JSON file of filters", rb'\{"clks": \[')


def joined(words: Words, segment_bits: Sequence[int]) -> Bytes:
    """Each record's segments end to end, first bit highest, padded with zeros to a whole byte."""
    used = np.concatenate([np.arange(-(-bits // 64) * 64) < bits for bits in segment_bits])
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
    return np.packbits(bits if used.all() else bits.compress(used, axis=1), axis=1)


def write_clks(path: Path, filters: Iterable[bytes]) -> int:
    """Write {"clks": [base64…]}, and count the filters."""
    count = 0
    with written(path) as file:
        file.write(b'{"clks": [')
        for count, content in enumerate(filters, 1):
            file.write(b'%b"%b"' % (b", " * (count > 1), base64.b64encode(content)))
        file.write(b"]}\n")
    return count


def export(encoded: Path, out: Path, *, force: bool = False) -> int:
    """Write an encoded file's records as JSON, in upload order, and count them."""
    CLKS_FILE.check(out, force=force, inputs=[encoded, map_path(encoded)])
    return write_clks(out, _records(encoded))


def _records(encoded: Path) -> Iterator[bytes]:
    with open_encoded(encoded) as upload, progress.bar("Exporting", upload.header.rows) as advance:
        left = upload.header.rows
        for batch in upload.batches():
            words = batch.words[:left]  # the variants come last
            yield from map(bytes, joined(words, upload.header.segment_bits))
            left -= len(words)
            advance(len(words))
