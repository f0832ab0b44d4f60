"""The column that tells an owner which row is which."""

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.repeats import repeated, short_hashes
from bloomlink_owner.reading.sources import Source


def row_ids(source: Source, position: int) -> pl.Series:
    """The column's cells, unchanged, having checked that each row has its own."""
    # Appending nothing copies the text, which would otherwise keep whole blocks of the file alive.
    ids = pl.concat([chunk.to_series(position) + "" for chunk in source.chunks()]).rename("id")
    where = f"{source.name}, column {source.columns[position]}"
    remedy = "Give every row its own ID, or name another column with --id-column."
    if len(empty := (ids.str.len_bytes().fill_null(0) == 0).arg_true()):
        raise BloomlinkError(f"{where}: row {empty[0] + 1} has no ID. {remedy}")
    hashes = pl.concat(short_hashes(part) for part in ids.get_chunks())
    if len(suspects := repeated(hashes, 2)):
        rows = hashes.is_in(suspects.implode()).arg_true()
        repeats = rows.filter(~ids.gather(rows).is_first_distinct())
        if len(repeats):
            first = (ids == ids[repeats[0]]).arg_true()[0]
            raise BloomlinkError(
                f"{where} has repeated row IDs: row {repeats[0] + 1} repeats row {first + 1}. "
                + remedy
            )
    return ids
