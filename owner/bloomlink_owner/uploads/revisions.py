"""What ties a party's uploads to a standing project together: its map's lineage and checkpoints.

The handles of one lineage end in the same random bytes, so every copy and descendant of a row map
shows it, and the linker can refuse a change that was encoded against another map.

An upload that adds rows gives one of them a checkpoint for a handle: a serial number, random bytes,
and the lineage twice. A map that lacks the checkpoint of the party's last upload is out of date.
"""

import secrets
import time
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Indexes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import HANDLE_BYTES, LINEAGE_BYTES
from bloomlink_common.v1.streams_pb2 import Revision
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.reading.row_ids import RowIds, all_ids
from bloomlink_owner.uploads.row_map import RowMap, first_handle, read_row_map

_CHECKPOINT = np.dtype([("number", ">u8"), ("lineages", ">u4", 2)])
_RANDOM_BITS = 44
"""The low bits of a checkpoint's number. They tell two copies of one map apart and, with the
lineage, are all that an analyst would have to guess to open that row of a payload."""
_LAST_SERIAL = (1 << 64 - _RANDOM_BITS) - 1
_SENT_CHECKPOINTS = 1_024
"""So many updates in a row may be encoded and never submitted."""


def new_revision(row_map: Path | None, kept: Bytes, *, adds_rows: bool) -> Revision:
    """In the lineage of a map, or in a new one. `kept` has the map's checkpoints that stay."""
    handle = first_handle(row_map) if row_map else secrets.token_bytes(HANDLE_BYTES)
    lineage = handle[-LINEAGE_BYTES:]
    held = np.ascontiguousarray(kept).reshape(-1).view(_CHECKPOINT)
    numbers = np.unique(held["number"][held["lineages"][:, 0] == int.from_bytes(lineage)]).tolist()
    if adds_rows:
        serial = min((max(numbers, default=0) >> _RANDOM_BITS) + 1, _LAST_SERIAL)
        numbers.append(serial << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS))
    return Revision(lineage=lineage, made=time.time_ns(), checkpoints=numbers[-_SENT_CHECKPOINTS:])


def revise_whole(
    ids: RowIds,
    numbered: Numbered | None,
    previous: Path | None,
    *,
    standing: bool,
    withdraw_most: bool,
) -> tuple[Revision | None, Bytes | None, int]:
    """For a whole table: its revision, its people's handles, and the rows of the map that it lacks.

    A one-off study has no revision, and with no map its handles can be drawn a batch at a time.
    """
    if not (standing or previous):
        return None, None, 0
    known, places = np.empty((0, HANDLE_BYTES), np.uint8), np.full(len(numbered or ids), -1)
    left_out = 0
    if previous:
        row_map = read_row_map(previous)
        known, places = row_map.handles, places_among(all_ids(ids), row_map.ids)
        by_id, places = places[places >= 0], places_of_people(places, numbered, row_map)
        left_out, halves = len(known) - len(by_id), pl.Series(known.view(np.uint64)[:, 0])
        if not withdraw_most:
            # Rows that were sent apart, and are now one person, have not left.
            staying = halves.gather(np.append(by_id, places[places >= 0])).n_unique()
            refuse_withdrawing_most(halves.n_unique() - staying, halves.n_unique(), str(previous))
    kept = known[places[places >= 0]]
    revision = new_revision(previous, kept, adds_rows=len(kept) < len(places)) if standing else None
    return revision, handles_for(places, known, revision or Revision()), left_out


def places_of_people(places: Integers, numbered: Numbered | None, row_map: RowMap) -> Integers:
    """From each row's place in the map, one for each person, or -1. No two get the same handle.

    A person keeps the handle of its number or else of one of its rows.
    """
    person: Indexes = numbered.person if numbered else np.arange(len(places), dtype=np.int32)
    if numbered and row_map.people is not None:
        by_number = places_among(numbered.by_row()["number"], row_map.people["number"])
        person, places = np.append(person, person), np.append(by_number, places)
    claims = pl.DataFrame({"person": person, "place": places}).filter(pl.col("place") >= 0)
    handle = row_map.handles.view(np.uint64)[claims["place"].to_numpy(), 0]
    claims = claims.with_columns(handle=handle).filter(pl.col("person").is_first_distinct())
    claims = claims.filter(pl.col("handle").is_first_distinct())
    found = np.full(person.max(initial=-1) + 1, -1)
    found[claims["person"].to_numpy()] = claims["place"].to_numpy()
    return found


def checkpoints_in(row_map: Path) -> Bytes:
    ending = first_handle(row_map)[-LINEAGE_BYTES:].hex() * 2
    return read_row_map(row_map, pl.col("handle").str.ends_with(ending)).handles


def handles_for(places: Integers, known: Bytes, revision: Revision) -> Bytes:
    """For each row, the known handle at its place, or a new one if that is -1."""
    handles, new = new_handles(len(places), revision.lineage), np.flatnonzero(places < 0)
    handles[places >= 0] = known[places[places >= 0]]
    if len(new) and revision.checkpoints:
        lineage = int.from_bytes(revision.lineage)
        checkpoint = np.array([(revision.checkpoints[-1], [lineage] * 2)], _CHECKPOINT)
        handles[new[secrets.randbelow(len(new))]] = checkpoint.view(np.uint8)
    return handles


def new_handles(count: int, lineage: bytes) -> Bytes:
    """A one-off project's lineage is empty."""
    content = bytearray(secrets.token_bytes(count * HANDLE_BYTES))
    handles = np.frombuffer(content, np.uint8).reshape(count, HANDLE_BYTES)
    handles[:, HANDLE_BYTES - len(lineage) :] = np.frombuffer(lineage, np.uint8)
    return handles


def places_among(ids: pl.Series, known: pl.Series) -> Integers:
    """Where each ID is among the known ones, or -1."""
    places = known.to_frame("id").with_row_index("place").unique("id", keep="first")
    found = ids.to_frame("id").join(places, on="id", how="left", maintain_order="left")
    return found["place"].cast(pl.Int64).fill_null(-1).to_numpy()


def refuse_withdrawing_most(withdrawn: int, known: int, map_name: str) -> None:
    if 2 * withdrawn > known:
        raise BloomlinkError(
            f"This would withdraw {withdrawn:,} of the {known:,} rows in {map_name}. To send only "
            "new and corrected rows, use `owner update FILE`. If most rows really are to go, "
            "pass --withdraw-most."
        )
