"""A result in the owner's own terms: a CSV of id,cluster_id."""

from pathlib import Path

import numpy as np
import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.outputs import written
from bloomlink_common.result_file import Result
from bloomlink_owner.row_map import RowMap, hexadecimal


def write_clusters(result: Result, row_map: RowMap, map_name: str, out: Path) -> None:
    """One line for each row of the map, in its order. Messages call the map `map_name`."""
    cluster_ids = hexadecimal(result.cluster_ids)
    if not np.array_equal(result.handles, row_map.handles):
        theirs, ours = hexadecimal(result.handles), hexadecimal(row_map.handles)
        their_order, our_order = theirs.arg_sort(), ours.arg_sort()
        if not theirs.gather(their_order).equals(ours.gather(our_order)):
            raise BloomlinkError(
                f"{map_name} is the row map of another encoding than the one that was linked, or "
                "is incomplete. Use the .ids file that was written with the file you submitted."
            )
        cluster_ids = cluster_ids.gather(their_order.gather(our_order.arg_sort()))
    with written(out) as file:
        pl.DataFrame({"id": row_map.ids, "cluster_id": cluster_ids}).write_csv(file)
