"""SAS, Stata and SPSS files, with their dates as dates and their codes as their labels."""

import io
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.frames import as_text, typed_column
from bloomlink_owner.reading.sources.header_row import refuse_wide
from bloomlink_owner.reading.sources.source import Source, held

_CHUNK_CELLS = 2_000_000
_CARD_BYTES = 80


@dataclass(frozen=True)
class Package:
    """One program's format."""

    start: bytes
    """A pattern of its first bytes."""
    noun: str
    reader: str
    """The function of pyreadstat."""
    epoch: str | None


_TRANSPORT = Package(rb"HEADER RECORD\*{7}LIB", "SAS transport file", "read_xport", "sas")
_SAS = Package(rb"\0{12}\xc2\xea\x81\x60", "SAS file", "read_sas7bdat", "sas")
_STATA = Package(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0", "Stata file", "read_dta", "sas")
_SPSS = Package(rb"\$FL[23]", "SPSS file", "read_sav", None)


def package_of(file: File) -> Package | None:
    return next(
        (p for p in (_TRANSPORT, _SAS, _STATA, _SPSS) if re.match(p.start, file.start)), None
    )


def open_statistics(file: File, package: Package, encoding: str | None) -> Source:
    readstat = library("pyreadstat", file)
    content = b"" if file.path else file.content()
    # A transport file states no number of rows, but is made of whole cards.
    size = file.path.stat().st_size if file.path else len(content)
    if package is _TRANSPORT and size % _CARD_BYTES:
        raise file.damaged(package.noun)

    def read(reader: str, stored: Any, **options: Any) -> Any:
        try:
            return getattr(readstat, reader)(
                stored or io.BytesIO(content), encoding=encoding, output_format="dict", **options
            )
        except (readstat.ReadstatError, readstat.PyreadstatError, ValueError, OverflowError):
            raise BloomlinkError(
                f"{file} is a damaged {package.noun}, has a date that no calendar has, or is in "
                "another encoding than it states. Export it again, or pass --encoding."
            ) from None

    _, about = read(package.reader, file.path, metadataonly=True)
    refuse_wide(len(about.column_names), file.name)
    labels = dict(about.value_labels)
    if package is _SAS and file.path:
        catalogs = file.path.with_suffix(".sas7bcat"), file.path.with_name("formats.sas7bcat")
        for catalog in filter(lambda path: path.is_file(), reversed(catalogs)):
            labels |= read("read_sas7bcat", catalog)[1].value_labels

    def chunks() -> Iterator[pl.DataFrame]:
        step = _CHUNK_CELLS // max(len(about.column_names), 1)
        for start in itertools.count(0, step):
            columns, _ = read(package.reader, file.path, row_offset=start, row_limit=step)
            chunk = pl.DataFrame(
                {
                    name: _labelled(cells, labels.get(about.variable_to_label.get(name), {}))
                    for name, cells in columns.items()
                }
            )
            yield chunk
            if chunk.height < step:
                return

    columns = tuple(about.column_names)
    return Source(file.name, columns, held(chunks(), file.name), epoch=package.epoch)


def _labelled(cells: Any, labels: Mapping[Any, str]) -> pl.Series:
    """A column as text, with a label in place of each code that has one."""
    text = as_text(typed_column(list(cells)))
    codes = as_text(typed_column(list(labels)))
    return text.replace(codes, list(labels.values())) if labels else text
