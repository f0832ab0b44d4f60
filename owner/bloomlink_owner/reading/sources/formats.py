"""Opening a table. Its format is detected from its content, and not from its suffix."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import is_url
from bloomlink_owner.reading.options import DEFAULTS, ReadOptions
from bloomlink_owner.reading.sources import databases, dbase, fhir, frames, statistics
from bloomlink_owner.reading.sources.delimited import open_delimited
from bloomlink_owner.reading.sources.files import PACKED_SUFFIXES, File
from bloomlink_owner.reading.sources.fixed_width import open_fixed_width
from bloomlink_owner.reading.sources.header_row import refuse_wide
from bloomlink_owner.reading.sources.lakehouse import refuse_lakehouse
from bloomlink_owner.reading.sources.other_formats import refuse_other_format
from bloomlink_owner.reading.sources.parquet import open_parquet
from bloomlink_owner.reading.sources.source import Source
from bloomlink_owner.reading.sources.text_file import TextFile
from bloomlink_owner.reading.sources.union import union

_ZIP, _OLD_WORKBOOK, _SQLITE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0"
_OFFICE_PARTS = ("[Content_Types].xml", "mimetype")
_BESIDE_TABLES = r"(?i)(readme|leiame|manifest).*|.*(\.(sas7bcat|dbt|fpt|cpg|crc|pdf|md)|-wal|-shm)"
"""The names of files that exports put beside their tables, and that hold no records."""


def is_database(source: object) -> bool:
    return is_url(source) or (
        isinstance(source, str | os.PathLike)
        and Path(source).is_file()
        and File.at(Path(source)).decompressed().start.startswith(_SQLITE)
    )


def is_file_list(source: object) -> bool:
    return isinstance(source, list | tuple) and all(
        isinstance(each, str | os.PathLike) for each in source
    )


def party_name(source: Any) -> str:
    """A short name: a file's or a folder's without its suffixes, or a database's."""
    if is_url(source):
        databases.refuse_password(source)
        source = re.sub(r"[?;].*", "", source).rpartition("/")[2] or "database"
    elif is_file_list(source) and source:
        return party_name(source[0])
    elif not isinstance(source, str | os.PathLike):
        return "frame"
    path = Path(os.path.normpath(Path(source).absolute()))
    return Path(path.stem).stem if path.suffix.lower() in PACKED_SUFFIXES else path.stem


def open_source(source: Any, options: ReadOptions) -> Source:
    """A file, a folder, a list of those, a database's URL, a Polars frame or a pandas frame."""
    named = list(source) if is_file_list(source) else [source]
    if (options.query or options.table) and not all(map(is_database, named)):
        raise BloomlinkError("--query and --table are for a database, which this table is not.")
    if len(named) > 1 and any(map(is_url, named)):
        raise BloomlinkError("A database is a party by itself. Join its tables in the --query.")
    named = [re.sub("^sqlite:///", "", each) if is_url(each) else each for each in named]
    if not named:
        raise BloomlinkError("Name at least one file.")
    if is_url(named[0]):
        opened = databases.open_database(named[0], options)
    elif is_file_list(named):
        opened = _open_files([Path(each) for each in named], options)
    else:
        opened = _open_frame(source)
    refuse_wide(len(opened.columns), opened.name)
    return opened


def read_raw(source: Any, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """A whole table as text under its own headers, with null for an empty cell."""
    opened = open_source(source, options)
    empty = pl.DataFrame(schema={str(n): pl.String for n in range(len(opened.columns))})
    frame = pl.concat([empty, *opened.chunks()]).select(pl.all().replace("", None))
    frame.columns = list(opened.columns)
    return frame


def _open_frame(source: Any) -> Source:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    elif not hasattr(source, "columns"):
        raise BloomlinkError(
            "A table must be a path, a list of paths, a database's URL, a Polars frame or a "
            "pandas frame."
        )
    frame = source if isinstance(source, pl.DataFrame) else frames.from_pandas(source)
    return Source("the frame", tuple(frame.columns), lambda: frames.frame_chunks(frame))


def _open_files(paths: Sequence[Path], options: ReadOptions) -> Source:
    left_out: list[File] = []
    files = [file for path in paths for file in _files_at(path, options, left_out)]
    name = str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if len(files) > limits.MAX_PARTY_FILES:
        raise BloomlinkError(f"{name} has more than {limits.MAX_PARTY_FILES:,} files. Join some.")
    if not files:
        raise BloomlinkError(f"{name} holds no table of people. Check the path.")
    if len({file.path.resolve() if file.path else file.name for file in files}) < len(files):
        raise BloomlinkError("One file is named twice. Name each once.")
    parts = [with_partitions(_open_file(file, options), file.place) for file in files]
    if len(parts) == 1 and not left_out:
        return parts[0]
    remarks = [f"Files read: {len(files):,}."]
    remarks += [f"Files left out: {len(left_out):,}, such as {file}." for file in left_out[:1]]
    return union(name, parts, remarks)


def _files_at(path: Path, options: ReadOptions, left_out: list[File]) -> Iterator[File]:
    """The tables at a path. What else a folder or an archive holds goes to `left_out`."""
    if path.is_dir():
        found = [File.at(each, path) for each in sorted(path.rglob("*")) if each.is_file()]
        listed = _tables_among(path, found, options, left_out)
    elif path.is_file():
        listed = [File.at(path).decompressed()]
    else:
        fault = "is not a file" if path.exists() else "does not exist"
        raise BloomlinkError(f"{path} {fault}. Check the path.")
    for file in listed:
        members = file.members() if file.start.startswith(_ZIP) else [file]
        if file in members or any(str(member.place) in _OFFICE_PARTS for member in members):
            yield file
        else:
            yield from _tables_among(file, members, options, left_out)


def is_hidden(place: PurePosixPath) -> bool:
    """Spark, macOS and Excel start the names of their own files so."""
    return any(part.startswith((".", "_", "~$")) for part in place.parts)


def _tables_among(
    folder: Path | File, files: list[File], options: ReadOptions, left_out: list[File]
) -> list[File]:
    refuse_lakehouse(str(folder), (str(file.place) for file in files))
    tables: list[File] = []
    layout = options.layout and Path(options.layout).resolve()
    for file in files:
        if not is_hidden(file.place):
            is_layout = file.path and file.path.resolve() == layout
            beside = is_layout or re.fullmatch(_BESIDE_TABLES, file.place.name)
            file = file.decompressed()
            (left_out if beside or fhir.holds_no_patients(file) else tables).append(file)
    return tables


def with_partitions(source: Source, place: PurePosixPath) -> Source:
    """A folder named sex=F gives a column to the files in it, as in Spark and Hive."""
    folders = (part.partition("=") for part in place.parts[:-1])
    more = {key: unquote(cell) for key, sign, cell in folders if sign and key not in source.columns}
    if not more:
        return source
    cells = [
        pl.lit(cell).replace("__HIVE_DEFAULT_PARTITION__", None).alias(key)
        for key, cell in more.items()
    ]
    return replace(
        source,
        columns=(*source.columns, *more),
        read=lambda: (chunk.with_columns(cells) for chunk in source.read()),
    )


def _open_file(file: File, options: ReadOptions) -> Source:
    if file.start.startswith(b"PAR1"):
        return open_parquet(file)
    if file.start.startswith(_SQLITE):
        return databases.open_sqlite(file, options)
    if package := statistics.package_of(file):
        return statistics.open_statistics(file, package, options.encoding)
    if dbase.is_dbase(file):
        return dbase.open_dbase(file, options.encoding)
    if fhir.is_fhir(file):
        return fhir.open_fhir(file)
    refuse_other_format(file)
    if file.start.startswith((_ZIP, _OLD_WORKBOOK)):
        from bloomlink_owner.reading.sources.workbooks import open_workbook

        return open_workbook(file, options.sheet)
    text = TextFile(file, options.encoding)
    return open_fixed_width(text, Path(options.layout)) if options.layout else open_delimited(text)
