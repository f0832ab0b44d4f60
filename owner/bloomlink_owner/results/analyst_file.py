"""The analyst's file: cluster IDs beside the columns that identify nobody."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.tables import write_csv
from bloomlink_common.runtime.outputs import written
from bloomlink_owner.reading import Table, read_raw
from bloomlink_owner.results.kept_columns import kept_columns


def attach(table: Table, clusters: Any, keep: Sequence[str], out: Path) -> int:
    """Write `cluster_id` and the kept columns for each row, and return the number of rows."""
    ids = table.ids()
    positions = kept_columns(table, keep, ["cluster_id"])
    cluster_ids = _cluster_ids(ids, clusters, table.source.name)

    def chunks() -> Iterator[pl.DataFrame]:
        before = 0
        for chunk in table.source.chunks():
            yield chunk[:, positions].insert_column(0, cluster_ids.slice(before, chunk.height))
            before += chunk.height

    with written(out) as file:
        write_csv(file, ["cluster_id", *(table.source.columns[n] for n in positions)], chunks())
    return len(ids)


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
