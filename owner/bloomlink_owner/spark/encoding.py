"""Executors clean and encode. The driver shuffles, as `owner encode` does, and writes the files."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import is_url, location_name
from bloomlink_common.runtime.outputs import File
from bloomlink_common.spark.storage import delivered
from bloomlink_common.study.schema import Study
from bloomlink_owner.encoding import Encoded, check_outputs, follow_map, write_shuffled
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.cleaning import Cleaning
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.reading.row_ids import IdColumn, RowIds
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.schemes.frequencies import Frequencies
from bloomlink_owner.spark.courier import Courier
from bloomlink_owner.spark.source import PLACE
from bloomlink_owner.spark.table import SparkTable
from bloomlink_owner.uploads.records import kept_frequencies, watched
from bloomlink_owner.uploads.row_map import map_path

_BATCH_BYTES = 1 << 24


@dataclass(frozen=True)
class _Part:
    """One chunk's records, with their IDs: Spark may order rows anew in each pass."""

    usual: Words
    variants: Words
    of: Indexes
    rows: pl.DataFrame
    """Each one's PLACE, its `id` if it has one and, with person numbers, its `spelling`."""
    spellings: pl.DataFrame | None


@dataclass(frozen=True)
class _Task:
    study: Study
    courier: Courier
    frequencies: list[Frequencies]
    clean: Cleaning
    number: Callable[[pl.DataFrame], Numbered] | None
    id_column: int | None

    def __call__(self, chunk: pl.DataFrame) -> _Part:
        rows, spellings = chunk.select(PLACE), None
        if self.id_column is not None:
            rows = rows.with_columns(id=chunk[:, self.id_column] + "")  # a copy, without the rest
        if self.number:
            numbered = self.number(chunk)
            chunk, rows = numbered.spellings, rows.with_columns(spelling=numbered.spelling)
            spellings = chunk.select("person", "digest", pl.col("number") + "")
        people = self.clean.people(chunk)
        encode = Encoder(self.study, self.courier.secret(), 1, self.frequencies).encode
        return _Part(encode(people.usual), encode(people.variants), people.of, rows, spellings)


def encode_spark_table(
    table: Table,
    study: Study,
    out: File,
    *,
    no_duplicates: bool = False,
    force: bool = False,
    previous: Path | None = None,
    withdraw_most: bool = False,
) -> Encoded:
    """`encode_file` for a table from `open_spark_table`. `out` is a path here, or a URL."""
    if not isinstance(table, SparkTable):
        raise BloomlinkError("Open the frame with `open_spark_table`, or use `encode_file`.")
    if study.standing and is_url(out):
        raise BloomlinkError("`owner update` changes a standing project's map. Write to a path.")
    name, courier = Path(location_name(out)), table.source.courier
    above = re.sub(r"/[^/?]*(\?|$)", r"\1", str(out), count=1) if is_url(out) else name.parent
    with (
        delivered(above, [name.name, map_path(name).name], force=force) as folder,
        ExitStack() as stack,
    ):
        check_outputs(folder / name.name, force=force)
        follow_map(table, previous)
        study.refuse_outgrown(table.people)
        frequencies = kept_frequencies(table, study, courier.secret(), previous)
        clean = table.cleaning(study.fields, study.names, standing=study.standing)
        source, number = table.whole_people()
        task = _Task(study, courier, frequencies, clean, number, table.id_column)
        folder.mkdir(parents=True, exist_ok=True)
        usual, variants = (stack.enter_context(tempfile.TemporaryFile(dir=folder)) for _ in "ab")
        ids, numbered, of = _received(table, source.streamed(task), usual, variants)
        done = write_shuffled(
            ids,
            watched(table, study, _batches(usual, study.width)),
            study,
            courier.secret(),
            folder / name.name,
            no_duplicates=no_duplicates,
            previous=previous,
            precedents=table.precedents,
            frequencies=frequencies,
            withdraw_most=withdraw_most,
            numbered=numbered,
            variants=lambda: (of, _batches(variants, study.width)),
        )
    if is_url(out):
        return replace(done, row_map=f"{location_name(above)}/{map_path(name).name}")
    return done


def _received(
    table: Table, parts: Iterator[_Part], usual: IO[bytes], variants: IO[bytes]
) -> tuple[RowIds, Numbered | None, Indexes]:
    """Write the records to the files. Returns the IDs, the people, and each variant's person."""
    rows, spellings, of, people, spelt = [], [], [], 0, 0
    for part in parts:
        usual.write(part.usual.tobytes())
        variants.write(part.variants.tobytes())
        of.append(part.of + people)
        rows.append(part.rows.with_columns(pl.col("^spelling$") + spelt))
        if part.spellings is not None:
            spellings.append(part.spellings.with_columns(pl.col("person") + people))
            spelt += len(part.spellings)
        people += len(part.usual)
    ordered, name = pl.concat(rows).sort(PLACE), table.source.name
    if (len(ordered), people) != (table.rows, table.people):
        raise BloomlinkError(f"{name} changed while it was read. Encode a fixed copy.")
    numbered = Numbered(pl.concat(spellings), ordered["spelling"].to_numpy()) if spellings else None
    if table.id_column is None:
        return table.row_ids(), numbered, np.concatenate(of)
    column = Source(
        name, (table.source.columns[table.id_column],), ordered.select("id").iter_slices
    )
    return IdColumn(column, 0), numbered, np.concatenate(of)


def _batches(file: IO[bytes], width: int) -> Iterator[Words]:
    file.seek(0)
    while len(words := np.fromfile(file, np.uint64, _BATCH_BYTES // (8 * width) * width)):
        yield words.reshape(-1, width)
