"""FHIR Patient resources, from a bulk export's NDJSON or from Bundles, as a table."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.fhir_patient import SCHEMA, patient_rows
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.source import Source, held

_BLOCK_BYTES = 8 << 20
_BLOCK_RESOURCES = 20_000
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def is_fhir(file: File) -> bool:
    """A resource inside a CSV cell does not match, because its quotation marks are doubled."""
    stored = file.start.startswith(b"PK")  # in a zip archive, uncompressed
    return not stored and bool(re.search(rb'[{,]\s*"resourceType"\s*:', file.start))


def holds_no_patients(file: File) -> bool:
    """Whether this is another file of a bulk export, each of which has one type of resource."""
    return is_fhir(file) and _first_line_type(file) not in (None, "Bundle", "Patient")


def open_fhir(file: File) -> Source:
    """One row for each Patient. Columns that no patient fills are left out."""
    by_line = _first_line_type(file) not in (None, "Bundle")
    filled, others = Counter[str](), Counter[str]()

    def patients() -> Iterator[pl.DataFrame]:
        for texts in _lines(file) if by_line else _bundled(file):
            resources = _decoded(texts, file)
            is_patient = resources["resourceType"] == "Patient"
            others.update(resources["resourceType"].filter(~is_patient))
            rows = patient_rows(resources.filter(is_patient))
            filled.update({cells.name: cells.count() for cells in rows})
            yield rows

    chunks = held(patients(), file.name)
    if not (columns := tuple(name for name, count in filled.items() if count)):
        raise BloomlinkError(f"{file} is FHIR, but holds no Patient. Export the patients.")
    remarks = [f"Resources left out, being no Patient: {others.total():,}."] if others else []
    return Source(
        file.name, columns, lambda: (c.select(columns) for c in chunks()), remarks.copy, sparse=True
    )


def _decoded(texts: pl.Series, file: File) -> pl.DataFrame:
    """Parse JSON resources. On nested records this is ten times as fast as `read_ndjson`."""
    try:
        resources = texts.str.json_decode(pl.Struct(SCHEMA)).struct.unnest()
    except pl.exceptions.PolarsError:
        raise _invalid(file) from None
    # A patient whose type is missing or misspelt would be lost among the other resources.
    if not resources["resourceType"].fill_null("").str.contains("^([A-Z][a-z]+)+$").all():
        raise _invalid(file)
    return resources


def _first_line_type(file: File) -> str | None:
    if re.match(rb'\s*\{\s*("entry"|"resourceType"\s*:\s*"Bundle")', file.start):
        return "Bundle"  # which may be one very long line
    with file.open() as stream:
        line = stream.readline(limits.MAX_RESOURCE_BYTES)
    try:
        return str(json.loads(line)["resourceType"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _lines(file: File) -> Iterator[pl.Series]:
    with file.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            rest = stream.readline(limits.MAX_RESOURCE_BYTES)
            if len(rest) == limits.MAX_RESOURCE_BYTES:
                raise BloomlinkError(
                    f"{file} has a resource of more than {limits.MAX_RESOURCE_BYTES >> 20} MiB. "
                    "Export the patients without their photographs."
                )
            try:
                lines = pl.Series((block + rest).decode("utf-8-sig").split("\n")).str.strip_chars()
            except UnicodeDecodeError:
                raise _invalid(file) from None
            if len(lines := lines.filter(lines != "")):
                yield lines


def _bundled(file: File) -> Iterator[pl.Series]:
    """The resources of Bundles, of a list, or a lone one, each as JSON."""
    parser = library("ijson", file)
    start = file.start.removeprefix(_BYTE_ORDER_MARK)
    bundle = b'"entry"' in start or b'"Bundle"' in start
    place = ["item"] * start.lstrip().startswith(b"[") + ["entry", "item"] * bundle
    with file.open() as stream:
        stream.read(len(file.start) - len(start))
        items = parser.items(stream, ".".join(place), multiple_values=True, use_float=True)
        entries = items if bundle else ({"resource": item} for item in items)
        resources = (_identified(entry) for entry in entries if "resource" in entry)
        texts = map(json.JSONEncoder(check_circular=False).encode, resources)
        try:
            while block := list(islice(texts, _BLOCK_RESOURCES)):
                yield pl.Series(block)
        except (parser.JSONError, AttributeError, TypeError, ValueError, RecursionError):
            raise _invalid(file) from None


def _identified(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry's resource. Of other types, only the type is kept."""
    resource: dict[str, Any] = entry["resource"]
    if (kind := resource.get("resourceType")) != "Patient":
        return {"resourceType": kind}
    resource.setdefault("id", entry.get("fullUrl"))  # in a transaction, only the entry has one
    return resource


def _invalid(file: File) -> BloomlinkError:
    return BloomlinkError(
        f"{file} is not valid FHIR JSON of release 3 or later, or is cut short. Export it again."
    )
