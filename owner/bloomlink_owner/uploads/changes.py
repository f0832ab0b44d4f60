"""What a change to a standing project means for each person whom it touches.

The linker holds a few records for each person, and knows nothing of rows. A change that has all of
a person's rows replaces those records. One that has only some can add to them.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from bloomlink_common.arrays import Bytes, Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.person_numbers import Numbered
from bloomlink_owner.uploads.row_map import RowMap


class Sending(IntEnum):
    REPLACE = 0
    EXTEND = 1
    NOTHING = 2
    """The linker has every spelling already, and need not learn that the person came again."""


@dataclass(frozen=True)
class Effect:
    sending: Integers
    """For each person of the change."""
    gone: Bytes
    """The handles to withdraw, sorted so that their order reveals nothing."""
    row_map: RowMap
    """The whole map afterwards."""


def effect_on_people(
    held: RowMap, change: RowMap, numbered: Numbered | None, withdraw: pl.Series
) -> Effect:
    """`held` is the whole map of a table with person numbers, and `change` has the rows to send."""
    old, new = held.frame().with_row_index("place"), change.frame().with_row_index("row")
    if len(
        moved := new.join(old, on="id").filter(pl.col("number").ne_missing(pl.col("number_right")))
    ):
        raise BloomlinkError(
            f"Row {moved['row'].sort()[0] + 1} has another person number than it had. To move a "
            "row to another person, send your whole table with `owner encode --previous`."
        )
    named = pl.col("id").is_in(pl.concat([change.ids, withdraw]).implode())
    others = old.filter(~named).drop_nulls("digest")
    staying = pl.col("handle").is_in(others["handle"].implode())
    unheld = ~pl.col("digest").is_in(others["digest"].implode())
    stale = old.filter(named, staying, unheld, ~pl.col("digest").is_in(new["digest"].implode()))
    if len(stale):
        raise BloomlinkError(
            f"This change corrects or withdraws some rows of {stale['handle'].n_unique():,} people "
            "and leaves others, so their old values would stay with the linker. Put all the "
            "remaining rows of those people in the file, or send your whole table with "
            "`owner encode --previous`."
        )
    extends = pl.when(unheld.any().over("handle")).then(Sending.EXTEND).otherwise(Sending.NOTHING)
    by_row = new.select(pl.when(staying).then(extends).otherwise(Sending.REPLACE)).to_series()
    sending = np.zeros(len(numbered or ()), np.int64)
    if numbered:
        sending[numbered.person] = by_row.to_numpy()

    withdrawn = pl.col("id").is_in(withdraw.implode())
    gone = old.filter(withdrawn, ~staying, ~pl.col("handle").is_in(new["handle"].implode()))
    kept = old.filter(~pl.col("id").is_in(change.ids.implode()))
    kept = kept.with_columns(digest=pl.when(~withdrawn).then("digest"))
    after = pl.concat([kept.drop("place"), new.drop("row")])
    handles = np.concatenate([held.handles[kept["place"].to_numpy()], change.handles])
    return Effect(
        sending,
        np.unique(held.handles[gone["place"].to_numpy()], axis=0),
        RowMap(after["id"], handles, after.select("number", "digest")),
    )
