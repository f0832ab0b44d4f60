"""What ties a party's uploads to a standing project together: its handles, and its map's lineage.

The handles of one lineage end in the same random bytes, so every copy and descendant of a row map
shows it, and the linker can refuse a change that was encoded against another map.
"""

import secrets
import time
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import HANDLE_BYTES, LINEAGE_BYTES
from bloomlink_common.v1.streams_pb2 import Revision
from bloomlink_owner.uploads.row_map import first_handle


def new_revision(row_map: Path | None, *, partial: bool = False, withdrawn: int = 0) -> Revision:
    """In the lineage of a map, or in a new one."""
    handle = first_handle(row_map) if row_map else secrets.token_bytes(HANDLE_BYTES)
    return Revision(
        lineage=handle[-LINEAGE_BYTES:], made=time.time_ns(), partial=partial, withdrawn=withdrawn
    )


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
