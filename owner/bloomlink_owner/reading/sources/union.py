"""Several files as one table."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.columns.headers import header_key, meaning
from bloomlink_owner.reading.sources.frames import gathered
from bloomlink_owner.reading.sources.header_row import distinct_headers
from bloomlink_owner.reading.sources.source import Source


def union(name: str, parts: Sequence[Source], remarks: Sequence[str]) -> Source:
    """One part's rows after another's. Columns match by header, or else by meaning."""
    headers: list[str] = []
    places = [_places(part, headers, parts[0]) for part in parts]
    columns = distinct_headers(headers)

    def rows(part: Source, own: list[int]) -> Iterator[pl.DataFrame]:
        cells = [
            (pl.nth(own.index(place)) if place in own else pl.lit(None, pl.String)).alias(header)
            for place, header in enumerate(columns)
        ]
        return (chunk.select(cells) for chunk in part.read())

    aligned = [
        Source(part.name, columns, partial(rows, part, own))
        for part, own in zip(parts, places, strict=True)
    ]

    def chunks() -> Iterator[pl.DataFrame]:
        return gathered(chunk for part in aligned for chunk in part.read())

    def all_remarks() -> list[str]:
        found = [*remarks, *(f"{part.name}: {said}" for part in parts for said in part.remarks())]
        for place, header in enumerate(columns):
            lacking = [part for part, own in zip(parts, places, strict=True) if place not in own]
            if lacking and meaning(header):
                found.append(f"Files without {header}: {len(lacking)}, such as {lacking[0].name}.")
        return found

    epochs = {part.epoch for part in parts}
    epoch = epochs.pop() if len(epochs) == 1 else None
    return Source(
        name, columns, chunks, all_remarks, epoch, parts=aligned if len(parts) > 1 else ()
    )


def _places(part: Source, headers: list[str], first: Source) -> list[int]:
    """Where each of a part's columns stands among the `headers`, which gain those that are new."""
    places: dict[int, int] = {}
    for key in (str,) if part.sparse else (str, header_key, _role):
        free = {key(h): n for n, h in reversed([*enumerate(headers)]) if n not in places.values()}
        for position, header in enumerate(part.columns):
            if position not in places and key(header) and key(header) in free:
                places[position] = free.pop(key(header))
    new = [header for position, header in enumerate(part.columns) if position not in places]
    lacked = [h for n, h in enumerate(headers) if n not in places.values() and _role(h)]
    unknown = [header for header in new if not _role(header)]
    if headers and (not places or (lacked and unknown and not part.sparse)):
        fault = (
            f"has no {lacked[0]}, but has {unknown[0]}" if places else "shares no column with it"
        )
        raise BloomlinkError(
            f"{part.name} does not go with {first.name}: it {fault}. Give one party's files the "
            "same headers, and move other files away."
        )
    for position, header in enumerate(part.columns):
        if position not in places:
            places[position] = len(headers)
            headers.append(header)
    return [places[position] for position in range(len(part.columns))]


def _role(header: str) -> str:
    found = meaning(header)
    return found.role if found else ""
