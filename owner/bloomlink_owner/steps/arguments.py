"""From what a notebook holds to what the product's functions take, and back."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import polars as pl
import pydantic

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import File
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import first_fault, load_study
from bloomlink_owner.reading import Table

if TYPE_CHECKING:
    import pandas as pd
    from _typeshed import DataclassInstance

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"
Data: TypeAlias = "Frame | pl.LazyFrame | File | Sequence[File]"
"""A frame, a file, a folder, a list of those that make one table, or a database's URL."""
Settings = TypeVar("Settings", bound="DataclassInstance")


def is_named(data: Data) -> bool:
    """Whether the data is stored somewhere, as opposed to a frame."""
    return isinstance(data, str | os.PathLike | Sequence)


def as_study(study: Study | File) -> Study:
    return study if isinstance(study, Study) else load_study(Path(study))


def as_settings(kind: type[Settings], **keywords: Any) -> Settings:
    """A dataclass from a call's keywords, in which a word stands for a member of an enum."""
    names = [field.name for field in fields(kind)]
    if unknown := keywords.keys() - names:
        raise BloomlinkError(f"{min(unknown)} is not among the keywords {', '.join(names)}.")
    try:
        return pydantic.TypeAdapter(kind).validate_python(keywords)
    except pydantic.ValidationError as error:
        raise BloomlinkError(f"{first_fault(error)}.") from None


def say_columns(table: Table, study: Study | None) -> None:
    """Show a command's user which columns each field comes from."""
    mapping = table.mapping((study or table).fields)
    progress.say(f"Fields and their columns in {table.source.name}:\n{mapping}")


def say_recipient(study: Study) -> None:
    """Show a command's user to whom the study gives its rows, and which."""
    if study.recipient:
        progress.say(study.recipient.in_words())


def clusters_like(data: Data, table: Table, clusters: pl.DataFrame) -> Frame:
    """`clusters`, an id,cluster_id for each row, with the IDs and the index that `data` has."""
    column = None if table.id_column is None else table.source.columns[table.id_column]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        place = table.id_column
        own = clusters if place is None else data.lazy().select(id=pl.nth(place)).collect()
        return clusters.with_columns(own["id"])
    if isinstance(data, str | os.PathLike | Sequence):
        return clusters
    import pandas as pd

    columns = {series.name: series.to_numpy() for series in clusters}
    if column in data.columns:
        columns["id"] = data[column].array
    elif column and column in data.index.names:
        columns["id"] = data.index.get_level_values(column).array
    # An index that is also called id would make merging on the column ambiguous.
    return pd.DataFrame(columns, data.index.set_names([None] * data.index.nlevels))
