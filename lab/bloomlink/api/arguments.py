"""From what a notebook holds to what the product's functions take, and back."""

import os
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from string import ascii_letters
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import polars as pl

from bloomlink.evaluation.truth import read_columns
from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import load_study
from bloomlink_owner.reading import ReadOptions, Table, open_table
from bloomlink_owner.reading.frames import frame_chunks, from_pandas

if TYPE_CHECKING:
    import pandas as pd

File: TypeAlias = str | os.PathLike[str]
Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"
Data: TypeAlias = "Frame | pl.LazyFrame | File"
Parties: TypeAlias = "Data | Sequence[Data] | Mapping[str, Data]"
Reading: TypeAlias = ReadOptions | Mapping[str, ReadOptions] | None
Word = TypeVar("Word", bound=StrEnum)


def named(parties: Parties) -> dict[str, Data]:
    """Unless a mapping names them, files go by their names and frames by place: a, b, c."""
    if isinstance(parties, Mapping):
        names, given = [str(name) for name in parties], list(parties.values())
    else:
        given = list(parties) if isinstance(parties, list | tuple) else [parties]
        names = [
            Path(data).stem if isinstance(data, str | os.PathLike) else letter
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
        if not isinstance(data, str | os.PathLike):
            tables[name].source.name = f"frame {name}"
    return tables


def clusters_like(data: Data, table: Table, clusters: pl.DataFrame) -> Frame:
    """`clusters`, an id,cluster_id for each row, with the IDs and the index that `data` has."""
    column = None if table.id_column is None else table.source.columns[table.id_column]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        place = table.id_column
        own = clusters if place is None else data.lazy().select(id=pl.nth(place)).collect()
        return clusters.with_columns(own["id"])
    if isinstance(data, str | os.PathLike):
        return clusters
    import pandas as pd

    columns = {series.name: series.to_numpy() for series in clusters}
    if column in data.columns:
        columns["id"] = data[column].array
    elif column and column in data.index.names:
        columns["id"] = data.index.get_level_values(column).array
    # An index that is also called id would make merging on the column ambiguous.
    return pd.DataFrame(columns, data.index.set_names([None] * data.index.nlevels))


def as_text(data: Data, columns: tuple[str, ...], name: str) -> pl.DataFrame:
    """These columns, spelt as the IDs of a table are. Messages call the frame `name`."""
    if isinstance(data, str | os.PathLike):
        return read_columns(Path(data), columns)
    polars = isinstance(data, pl.DataFrame | pl.LazyFrame)
    frame = data.lazy().collect() if polars else from_pandas(data)
    if set(columns) <= set(frame.columns) and len(frame):
        text = pl.concat(frame_chunks(frame.select(columns)))
        if not any(column.has_nulls() for column in text):
            return text
    raise BloomlinkError(f"{name} needs the columns {', '.join(columns)}, with no gaps.")


def as_study(study: Study | File) -> Study:
    return study if isinstance(study, Study) else load_study(Path(study))


def as_word(kind: type[Word], word: str) -> Word:
    if word not in list(kind):
        raise BloomlinkError(f"The {kind.__name__.lower()} is one of: {', '.join(kind)}.")
    return kind(word)
