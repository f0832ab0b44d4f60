"""The parties of a call: their names, their tables and their columns as text."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_letters
from typing import TypeAlias

import polars as pl

from bloomlink.evaluation.truth import read_columns
from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading import ReadOptions, Table, open_table, party_name
from bloomlink_owner.reading.sources.frames import frame_chunks, from_pandas
from bloomlink_owner.steps.arguments import Data, is_named

Parties: TypeAlias = "Data | Sequence[Data] | Mapping[str, Data]"
Reading: TypeAlias = ReadOptions | Mapping[str, ReadOptions] | None


def named(parties: Parties) -> dict[str, Data]:
    """Unless a mapping names them, files go by their names and frames by place: a, b, c."""
    if isinstance(parties, Mapping):
        names, given = [str(name) for name in parties], list(parties.values())
    else:
        given = list(parties) if isinstance(parties, list | tuple) else [parties]
        names = [
            party_name(data) if is_named(data) else letter
            for data, letter in zip(given, ascii_letters, strict=False)
        ]
    if not 0 < len(given) <= limits.MAX_PARTIES:
        raise BloomlinkError(f"Give from 1 to {limits.MAX_PARTIES} parties.")
    if len(set(names)) < len(names):
        raise BloomlinkError("Two parties would have one name. Pass a dictionary that names them.")
    return dict(zip(names, given, strict=True))


def opened(parties: Mapping[str, Data], read: Reading) -> dict[str, Table]:
    options = read if isinstance(read, Mapping) else dict.fromkeys(parties, read or ReadOptions())
    if unknown := options.keys() - parties.keys():
        raise BloomlinkError(
            f"`read` names {min(unknown)}, but the parties are {', '.join(parties)}."
        )
    tables = {}
    for name, data in parties.items():
        try:
            tables[name] = open_table(data, options.get(name, ReadOptions()))
        except BloomlinkError as error:
            raise BloomlinkError(f"Party {name}: {error}") from None
        if not is_named(data):
            tables[name].source.name = f"frame {name}"
    return tables


def as_text(
    data: Data, columns: tuple[str, ...], name: str, optional: tuple[str, ...] = ()
) -> pl.DataFrame:
    """These columns, spelt as the IDs of a table are. Messages call the frame `name`."""
    if isinstance(data, str | os.PathLike):
        return read_columns(Path(data), columns, optional)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        frame = data.lazy().collect()
    else:
        frame = from_pandas(data)
    if set(columns) <= set(frame.columns) and len(frame):
        held = [*columns, *(column for column in optional if column in frame.columns)]
        text = pl.concat(frame_chunks(frame.select(held)))
        if not any(text[column].has_nulls() for column in columns):
            return text
    raise BloomlinkError(f"{name} needs the columns {', '.join(columns)}, with no gaps.")
