"""Linking the JSON files of clkhash, which hold filters in row order and nothing else."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.parties import by_party
from bloomlink_common.study.schema import Field, Filter, Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_linker.linkage.folders import publish
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.options import Options
from bloomlink_linker.records.parties import Party, Records

LACKS = (
    "clkhash files carry no study digest, key check or checksum. If the parties used different "
    "schemas, secrets or cleaning, their rows will not match and nothing will say why."
)

_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def link_clkhash_files(files: Sequence[Path], out: Path, options: Options) -> Linkage:
    """Write each party's cluster IDs, and the run that the operator keeps, to the folder `out`."""
    records = load_clkhash_files(by_party(files))
    linkage = link(records, options)
    publish(linkage, None, out)
    return linkage


def load_clkhash_files(paths: Mapping[str, Path]) -> Records:
    """The records of each party's file, under a stand-in study of one plain filter."""
    if not 0 < len(paths) <= limits.MAX_PARTIES:
        raise BloomlinkError(f"A linkage takes from 1 to {limits.MAX_PARTIES} files.")
    files = [_read(path) for path in paths.values()]
    size = files[0].shape[1]
    for path, filters in zip(paths.values(), files, strict=True):
        if filters.shape[1] != size:
            raise BloomlinkError(
                f"{path} holds filters of {8 * filters.shape[1]} bits, and the first file of "
                f"{8 * size}. Encode every file with one schema."
            )
    counts = [len(filters) for filters in files]
    study = Study(
        id="0" * 32,
        scheme=Scheme.CLK,
        expected_rows=sum(counts),
        fields=(Field(name="clk", kind=Kind.TEXT),),
        filters=(Filter(weights={"clk": 1}, bits=8 * size),),
    )
    words = np.zeros((sum(counts), study.width), np.uint64)
    words.view(np.uint8)[:, :size] = _REVERSED[np.concatenate(files)]
    party = np.repeat(np.arange(len(files), dtype=np.uint8), counts)
    return Records(study, tuple(map(Party, paths)), words, party)


def _read(path: Path) -> Bytes:
    """Shape (rows, bytes)."""
    remedy = 'It must hold {"clks": [...]}, a list of base64 filters of one length.'
    try:
        entries = json.loads(path.read_bytes())["clks"]
        filters = [base64.b64decode(entry, validate=True) for entry in entries]
        (size,) = set(map(len, filters))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BloomlinkError(f"{path} is not a file of clkhash filters. {remedy}") from None
    if not limits.MIN_SEGMENT_BITS <= 8 * size <= limits.MAX_SEGMENT_BITS:
        raise BloomlinkError(
            f"{path} holds filters of {8 * size} bits. Encode again with a length "
            f"from {limits.MIN_SEGMENT_BITS} to {limits.MAX_SEGMENT_BITS:,}."
        )
    return np.frombuffer(b"".join(filters), np.uint8).reshape(-1, size)
