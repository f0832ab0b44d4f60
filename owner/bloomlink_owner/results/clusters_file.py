"""A result in the owner's own terms: each row's id and cluster_id."""

from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.result_file import Result
from bloomlink_common.formats.tables import hexadecimal
from bloomlink_owner.uploads.row_map import RowMap, read_row_map

_REMEDY = "Use the .ids file that was written with the file you submitted."
_STANDING_REMEDY = (
    "Use your latest .ids file. If that is lost, encode your whole file with --previous and "
    "an earlier one, and submit it."
)


def cluster_frame(result: Result, row_map: RowMap, map_name: str) -> pl.DataFrame:
    """Each row of the result, in the map's order. Messages call the map `map_name`."""
    frame = pl.DataFrame({"cluster_id": hexadecimal(result.cluster_ids)})
    if row_map.people is None and np.array_equal(result.handles, row_map.handles):
        frame = frame.with_columns(id=row_map.ids)
    else:
        theirs = frame.with_columns(handle=hexadecimal(result.handles))
        ours = row_map.frame()
        frame = ours.join(theirs, on="handle", maintain_order="left")
        whole = len(theirs) == frame["handle"].n_unique()
        if not whole or not (result.standing or len(ours) == len(frame)):
            raise BloomlinkError(
                f"{map_name} is the row map of another encoding than the one that was linked, or "
                f"is incomplete. {_STANDING_REMEDY if result.standing else _REMEDY}"
            )
    if "digest" in frame.columns:
        frame = frame.drop_nulls("digest")
    return frame.select("id", "cluster_id")


def rows_of(result: Result, path: Path) -> RowMap:
    """Only the part of a map that a result needs."""
    return read_row_map(path, pl.col("handle").is_in(hexadecimal(result.handles).implode()))
