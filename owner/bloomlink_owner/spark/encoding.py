"""Executors clean and encode. The driver shuffles, as `owner encode` does, and writes the files."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.arrays import Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.spark.sharing import require_shared, work_folder
from bloomlink_common.study.schema import Study
from bloomlink_owner.encoding import Encoded, check_outputs, follow_map, write_shuffled
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.row_ids import IdColumn, RowIds
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.spark.courier import Courier
from bloomlink_owner.spark.source import SparkSource
from bloomlink_owner.uploads.records import kept_frequencies, watched


@dataclass(frozen=True)
class _Part:
    """One chunk's records, in a file, and their IDs. Spark may order rows anew in each pass."""

    path: Path
    ids: pl.DataFrame
    rows: int


@dataclass(frozen=True)
class _Task:
    study: Study
    courier: Courier
    frequencies: list[Frequencies]
    clean: Callable[[pl.DataFrame], pl.DataFrame]
    id_columns: list[int]
    folder: Path

    def __call__(self, chunk: pl.DataFrame) -> _Part:
        require_shared(self.folder)
        cleaned = self.clean(chunk)
        path = self.folder / secrets.token_hex(8)  # a lost task leaves a file that nobody reads
        with path.open("xb") as file:
            for words in Encoder(self.study, self.courier.secret(), 1, self.frequencies).batches(
                cleaned
            ):
                file.write(words.data)
        return _Part(path, chunk[:, self.id_columns], chunk.height)


def encode_spark_table(
    table: Table,
    study: Study,
    out: Path,
    *,
    no_duplicates: bool = False,
    force: bool = False,
    previous: Path | None = None,
    withdraw_most: bool = False,
) -> Encoded:
    """`encode_file` for a table from `open_spark_table`. Every executor must see out's folder."""
    source, out = table.source, Path(out)
    if not isinstance(source, SparkSource):
        raise BloomlinkError("Open the frame with `open_spark_table`, or use `encode_file`.")
    check_outputs(out, force=force)
    follow_map(table, previous)
    study.refuse_outgrown(table.rows)
    frequencies = kept_frequencies(table, study, source.courier.secret(), previous)
    clean = table.cleaning(study.fields, study.names, standing=study.standing)
    id_columns = [] if table.id_column is None else [table.id_column]
    with work_folder(out.parent) as folder:
        task = _Task(study, source.courier, frequencies, clean, id_columns, folder)
        parts = list(source.mapped(task))
        if sum(part.rows for part in parts) != table.rows:
            raise BloomlinkError(f"{source.name} changed while it was read. Encode a fixed copy.")
        return write_shuffled(
            _ids(table, parts),
            watched(table, study, _records(parts)),
            study,
            source.courier.secret(),
            out,
            no_duplicates=no_duplicates,
            previous=previous,
            precedents=table.precedents,
            frequencies=frequencies,
            withdraw_most=withdraw_most,
        )


def _ids(table: Table, parts: list[_Part]) -> RowIds:
    if table.id_column is None:
        return table.row_ids()
    header = table.source.columns[table.id_column]
    return IdColumn(Source(table.source.name, (header,), lambda: (part.ids for part in parts)), 0)


def _records(parts: list[_Part]) -> Iterator[Words]:
    for part in parts:
        yield np.fromfile(part.path, np.uint64).reshape(part.rows, -1)
        part.path.unlink()
