"""Fetching a party's cluster IDs, and preparing the columns that an analyst needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import PAYLOAD
from bloomlink_common.formats.result_file import load_result
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import File, Output, written
from bloomlink_common.study.schema import Study
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.results import analyst_file
from bloomlink_owner.results.clusters_file import cluster_frame, rows_of
from bloomlink_owner.steps.arguments import Data, Frame, as_study, clusters_like, say_recipient
from bloomlink_owner.uploads.row_map import first_handle, read_precedents, read_row_map

if TYPE_CHECKING:
    from bloomlink_common.channel import Route

_CLUSTERS = Output(
    "a file of fetched cluster IDs", rb'id,cluster_id\n(\Z|("([^"]|"")*"|[^,]*),[0-9a-f]{32}\n)'
)
_ANALYSTS = Output("an analyst's file", rb"cluster_id,.*\n([0-9a-f]{32}|\d+),")
_PAYLOAD = Output("a payload", re.escape(PAYLOAD.signature))


@dataclass(frozen=True)
class Fetched:
    run: int
    clusters: pl.DataFrame
    """`id` and `cluster_id`, in the order of the row map."""
    absent: int
    """In a whole result, the rows of the map that were withdrawn or never submitted."""


def fetch_run(
    ids: File,
    *,
    invite: File | None = None,
    result: File | None = None,
    since: int | None = None,
    out: File | None = None,
    force: bool = False,
    timeout: float | None = None,
    route: "Route | None" = None,
) -> Fetched:
    """The latest run's cluster IDs for the row map `ids`, from the linker or from a result file."""
    _CLUSTERS.check(out, force=force, inputs=[ids, invite, result])
    if since and result:
        raise BloomlinkError("--since asks a linker, so it goes with --invite, not with --result.")
    first_handle(ids := Path(ids))  # refuses a bad map before any waiting
    # The linker never hears of a known person's new rows, so only a whole result has their IDs.
    whole = not since or "person" in read_precedents(ids)
    row_map = read_row_map(ids) if whole else None
    if invite and not result:
        from bloomlink_common.formats.invite import load_invite
        from bloomlink_common.transport.client import Client
        from bloomlink_common.transport.status import await_result

        client = Client(load_invite(Path(invite)), route, timeout=timeout)
        answer = await_result(client, since or 0)
        if since and whole:
            answer = await_result(client, 0)
    elif result and not invite:
        answer = load_result(Path(result))
    else:
        raise BloomlinkError("Give either --invite, to ask the linker, or --result, a file.")
    if answer.caution:
        progress.warn(answer.caution)
    clusters = cluster_frame(answer, row_map or rows_of(answer, ids), str(ids))
    if out:
        with written(Path(out)) as file:
            clusters.write_csv(file)
    return Fetched(answer.run, clusters, len(row_map.ids) - len(clusters) if row_map else 0)


def fetch(
    data: Data,
    ids: File,
    *,
    invite: File | None = None,
    result: File | None = None,
    timeout: float | None = None,
    route: "Route | None" = None,
    read: ReadOptions = DEFAULTS,
) -> Frame:
    """The id and cluster_id of each row of `data`, in its order. `ids` is its row map."""
    table = open_table(data, read)
    own = table.ids()
    if not own.is_in(read_row_map(Path(ids)).ids.implode()).all():
        raise BloomlinkError(f"Some rows are not in {ids}. Pass the rows that you encoded.")
    fetched = fetch_run(ids, invite=invite, result=result, timeout=timeout, route=route)
    in_order = own.to_frame().join(fetched.clusters, on="id", how="left", maintain_order="left")
    return clusters_like(data, table, in_order)


def attach(
    data: Data,
    clusters: Data,
    keep: Sequence[str],
    out: File,
    *,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
) -> int:
    """Write the analyst's file of cluster IDs and kept columns, and return its number of rows."""
    _ANALYSTS.check(out, force=force, inputs=[data, clusters])
    return analyst_file.attach(open_table(data, read), clusters, keep, Path(out))


def seal_payload(
    data: Data,
    ids: File,
    study: Study | File,
    keep: Sequence[str],
    out: File,
    *,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
) -> int:
    """Seal the kept columns for the study's recipient, and return the number of rows.

    `ids` is the row map that encoding `data` gave.
    """
    from bloomlink_owner.results.payload_file import seal_table

    _PAYLOAD.check(out, force=force, inputs=[data, ids, study])
    agreed = as_study(study)
    if not agreed.recipient:
        raise BloomlinkError(
            "This study names no recipient to seal for. Draft it with `owner init --recipient`, "
            "or give `owner attach` the cluster IDs from `owner fetch` in place of --ids."
        )
    say_recipient(agreed)
    return seal_table(open_table(data, read), Path(ids), agreed, keep, Path(out))
