"""A table's kept columns, sealed under its rows' handles for the study's recipient."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.payload import MERGED_COLUMNS, row_texts, write_payload
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.row_ids import RowNumbers, all_ids
from bloomlink_owner.results.kept_columns import kept_columns
from bloomlink_owner.uploads.revisions import places_among
from bloomlink_owner.uploads.row_map import read_row_map

_KEPT_FIELDS = (Kind.SEX,)
"""It names nobody, and the analyst needs it to see whether women or men link worse."""


def seal_table(table: Table, row_map: Path, study: Study, keep: Sequence[str], out: Path) -> int:
    """Write the payload, and return its number of rows."""
    positions = kept_columns(table, keep, MERGED_COLUMNS, _KEPT_FIELDS)
    columns = [table.source.columns[position] for position in positions]
    with progress.bar(f"Sealing {table.name}"):
        ids, texts = _read(table, positions)
        handles = _handles(table, ids, row_map, study)
        with written(out) as file:
            write_payload(file, study, columns, texts, handles)
    if table.id_column is None:
        progress.warn(
            f"{table.source.name} has no column of row IDs, so its rows must be in the very order "
            "in which you encoded them. Otherwise each gets another person's link."
        )
    return len(ids)


def _read(table: Table, positions: list[int]) -> tuple[pl.Series, pl.Series]:
    """Each row's ID and kept cells, in one pass."""
    ids, texts = [], []
    for chunk in table.source.chunks():
        texts.append(row_texts(chunk[:, positions]))
        if table.id_column is not None:
            ids.append(chunk[:, table.id_column] + "")  # a copy, which lets the chunk go
    table.source.forget()
    rows = sum(map(len, texts))
    return pl.concat(ids) if ids else all_ids(RowNumbers(rows)), pl.concat(texts)


def _handles(table: Table, ids: pl.Series, path: Path, study: Study) -> Bytes:
    """Each row's. Only a standing project's map may have more rows: those that were withdrawn."""
    row_map, name = read_row_map(path), table.source.name
    places = places_among(ids, row_map.ids)
    unknown = np.count_nonzero(places < 0)
    whole = study.standing or len(ids) == len(row_map.ids)
    if not unknown and whole and np.bincount(places).max() == 1:
        return row_map.handles[places]
    table.row_ids()  # names any row whose ID is empty or repeated
    remedy = "Send new rows with `owner update` first. " * study.standing
    raise BloomlinkError(
        f"{path} does not belong to {name}: it has {len(row_map.ids):,} rows, and lacks "
        f"{unknown:,} of the {len(ids):,} rows in {name}. {remedy}Use the file that you "
        "encoded, with the same --id-column."
    )
