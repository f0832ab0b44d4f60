"""FHIR Patient resources, from a bulk export's NDJSON or from Bundles, as a table."""

import json
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.fhir_patient import SCHEMA, patient_rows
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.source import Source, held

_BLOCK_BYTES = 24 << 20
_BLOCK_RESOURCES = 20_000
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def is_fhir(file: File) -> bool:
    return bool(re.match(rb'(?s)(\xef\xbb\xbf)?\s*\{.*"resourceType"\s*:', file.start))


def holds_no_patients(file: File) -> bool:
    """Whether this is another file of a bulk export, each of which has one type of resource."""
    return is_fhir(file) and _first_line_type(file) not in (None, "Bundle", "Patient")


def open_fhir(file: File) -> Source:
    """Columns that no patient fills are left out."""
    by_line = _first_line_type(file) not in (None, "Bundle")
    filled: dict[str, int] = {}

    def patients() -> Iterator[pl.DataFrame]:
        for block in _lines(file) if by_line else _bundled(file):
            try:
                rows = patient_rows(pl.read_ndjson(block, schema=SCHEMA))
            except pl.exceptions.PolarsError:
                raise _invalid(file) from None
            filled.update({cells.name: filled.get(cells.name, 0) + cells.count() for cells in rows})
            yield rows

    chunks = held(patients(), file.name)
    if not (columns := tuple(name for name, count in filled.items() if count)):
        raise BloomlinkError(f"{file} is FHIR, but holds no Patient. Export the patients.")
    return Source(
        file.name, columns, lambda: (chunk.select(columns) for chunk in chunks()), sparse=True
    )


def _first_line_type(file: File) -> str | None:
    with file.open() as stream:
        line = stream.readline(limits.MAX_RESOURCE_BYTES)
    try:
        return str(json.loads(line).get("resourceType"))
    except (ValueError, RecursionError):
        return None


def _lines(file: File) -> Iterator[bytes]:
    with file.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            rest = stream.readline(limits.MAX_RESOURCE_BYTES)
            if len(rest) == limits.MAX_RESOURCE_BYTES:
                raise BloomlinkError(
                    f"{file} has a resource of more than {limits.MAX_RESOURCE_BYTES >> 20} MiB. "
                    "Export the patients without their photographs."
                )
            if block := (block + rest).removeprefix(_BYTE_ORDER_MARK).strip():
                yield block


def _bundled(file: File) -> Iterator[bytes]:
    """The patients of a Bundle, or a lone resource, as blocks of lines."""
    parser = library("ijson", file)
    bundle = b'"entry"' in file.start or b'"Bundle"' in file.start
    with file.open() as stream:
        stream.read(len(_BYTE_ORDER_MARK) * file.start.startswith(_BYTE_ORDER_MARK))
        items = parser.items(stream, "entry.item" * bundle, multiple_values=True, use_float=True)
        entries = items if bundle else ({"resource": item} for item in items)
        lines = (
            json.dumps({"id": entry.get("fullUrl"), **_known(resource)})
            for entry in entries
            if (resource := entry.get("resource", {})).get("resourceType") == "Patient"
        )
        try:
            while block := "\n".join(islice(lines, _BLOCK_RESOURCES)):
                yield block.encode()
        except (parser.JSONError, AttributeError, ValueError, RecursionError):
            raise _invalid(file) from None


def _known(resource: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in resource.items() if name in SCHEMA}


def _invalid(file: File) -> BloomlinkError:
    return BloomlinkError(
        f"{file} is not valid FHIR JSON of release 3 or later, or is cut short. Export it again."
    )
