"""The analyst's file: cluster IDs beside the columns that identify nobody."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_owner.reading import Table, read_raw
from bloomlink_owner.reading.columns.contents import unmistakable_role
from bloomlink_owner.reading.columns.headers import header_key, is_personal

_FORMULA = r"^[\t\r\n]|^[\s\u200b\ufeff]*[=+\-@＝＋－＠]"
_NUMBER = r"^[+-]?([0-9]+([.,][0-9]+)*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?$"


def attach(table: Table, clusters: Any, keep: Sequence[str], out: Path) -> int:
    """Write `cluster_id` and the kept columns for each row, and return the number of rows."""
    ids = table.ids()
    positions = _kept_columns(table, keep, ids)
    cluster_ids = _cluster_ids(ids, clusters, table.source.name)
    headers = pl.DataFrame(
        [["cluster_id", *(table.source.columns[n] for n in positions)]]
    ).transpose()
    with written(out) as file:
        _as_text(headers).write_csv(file, include_header=False)
        before = 0
        for chunk in table.source.chunks():
            kept = chunk[:, positions].insert_column(0, cluster_ids.slice(before, chunk.height))
            _as_text(kept).write_csv(file, include_header=False)
            before += chunk.height
    return before


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before anything that a spreadsheet would run. A signed number is no formula."""
    cell = pl.all().replace("", None)
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)
    return frame.select(pl.when(runs).then("'" + cell).otherwise(cell).name.keep())


def _kept_columns(table: Table, keep: Sequence[str], ids: pl.Series) -> list[int]:
    source = table.source
    headers = [
        header.strip()
        for entry in keep
        for header in ([entry] if entry in source.columns else entry.split(","))
        if header.strip()
    ]
    if not headers:
        raise BloomlinkError("--keep takes the columns to keep, such as --keep diagnosis,cost.")
    positions = list(dict.fromkeys(map(source.position, headers)))
    used = {position for columns in table.roles.values() for position in columns}
    cleared = {source.position(header) for header in table.options.mapping} - used
    first = next(source.chunks())
    for position in positions:
        header, cells = source.columns[position], first[:, position]
        if table.id_column is not None and cells.equals(ids.head(len(cells))):
            raise BloomlinkError(f"Column {header} holds the row IDs. Leave it out of --keep.")
        if header_key(header) == "clusterid":
            raise BloomlinkError(f"Column {header} would clash with the new one. Rename it.")
        looks_personal = is_personal(header) or unmistakable_role(table.glimpse[:, position])
        if position in used or (looks_personal and position not in cleared):
            raise BloomlinkError(
                f"Column {header} may identify people, so it cannot go to the analyst. Leave it "
                f'out of --keep. If your agreement allows it, pass --map "{header}=ignore".'
            )
    return positions


def _cluster_ids(ids: pl.Series, given: Any, name: str) -> pl.Series:
    """Each row's cluster ID, from a file or a frame that must have exactly these rows."""
    clusters = read_raw(given)
    path = given if isinstance(given, str | Path) else "The frame of clusters"
    clusters.columns = [header.lower() for header in clusters.columns]
    if not {"id", "cluster_id"} <= set(clusters.columns) or clusters["cluster_id"].null_count():
        raise BloomlinkError(
            f"{path} does not have an id and a cluster_id in every row. "
            "Use the file that `owner fetch` wrote."
        )
    found = ids.to_frame().join(
        clusters.select("id", "cluster_id"), on="id", how="left", maintain_order="left"
    )["cluster_id"]
    if found.null_count() or not len(found) == len(ids) == clusters.height:
        raise BloomlinkError(
            f"{path} does not belong to {name}: it has {clusters.height:,} rows, and no cluster ID "
            f"for {found.null_count():,} of the {len(ids):,} rows in {name}. Use the file that you "
            "encoded, with the same --id-column."
        )
    return found
