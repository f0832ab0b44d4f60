"""A data owner's steps on a frame. Each takes and writes the same files as the `owner` command."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bloomlink.api import arguments
from bloomlink.api.arguments import Data, File, Frame
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.result_file import load_result
from bloomlink_common.runtime.outputs import refuse_existing, refuse_replacing
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_common.study_file import save_study
from bloomlink_owner import drafting
from bloomlink_owner.drafting import Profile
from bloomlink_owner.encoding import Encoded, encode_file
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.results.clusters_file import write_clusters
from bloomlink_owner.secret import Secret, write_new_secret
from bloomlink_owner.uploads.row_map import read_row_map

if TYPE_CHECKING:
    from bloomlink_common.channel import Route
    from bloomlink_owner.client.calls import Client


def describe(data: Data, *, out: File | None = None, read: ReadOptions = DEFAULTS) -> Profile:
    """The profile for the study's drafter: kinds of field and coarse rates, with no value."""
    profile = drafting.describe(open_table(data, read))
    if out:
        drafting.save_profile(profile, _output(data, out))
    return profile


def draft(
    data: Data,
    profiles: Sequence[Profile | File] = (),
    *,
    scheme: str = Scheme.DIFFUSED,
    expected_rows: int | None = None,
    standing: bool = False,
    out: File | None = None,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
) -> Study:
    """The study for your rows and the other parties' profiles."""
    if out and not force:
        refuse_existing(Path(out))
    table = open_table(data, read)
    others = [p if isinstance(p, Profile) else drafting.load_profile(Path(p)) for p in profiles]
    choices = drafting.Choices(
        arguments.as_word(Scheme, scheme), expected_rows=expected_rows, standing=standing
    )
    study = drafting.draft_study(table, others, choices)
    parties = {f"profile {place}": profile for place, profile in enumerate(others, 1)}
    for caution in drafting.cautions(study, {"your table": drafting.describe(table), **parties}):
        warnings.warn(caution, stacklevel=2)
    if out:
        save_study(study, _output(data, out))
    return study


def new_secret(out: File, *, force: bool = False) -> Path:
    """Write a new secret. It is not returned, so that no notebook shows or saves it."""
    write_new_secret(Path(out), force=force)
    return Path(out)


def encode(
    data: Data,
    study: Study | File,
    secret: File,
    out: File,
    *,
    no_duplicates: bool = False,
    previous: File | None = None,
    withdraw_most: bool = False,
    force: bool = False,
    read: ReadOptions = DEFAULTS,
) -> Encoded:
    """Write the encoded file for the linker, and beside it the row map that stays with you."""
    return encode_file(
        open_table(data, read),
        arguments.as_study(study),
        Secret.load(Path(secret)),
        _output(data, out),
        no_duplicates=no_duplicates,
        force=force,
        previous=Path(previous) if previous else None,
        withdraw_most=withdraw_most,
    )


def submit(encoded: File, invite: File, *, route: "Route | None" = None) -> int:
    """Send an encoded file to the linker, and return its number of rows."""
    return _client(invite, route, None).submit(Path(encoded)).rows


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
    table, row_map = open_table(data, read), read_row_map(Path(ids))
    own = table.ids()
    if not own.is_in(row_map.ids.implode()).all():
        raise BloomlinkError(f"Some rows are not in {ids}. Pass the rows that you encoded.")
    if invite and not result:
        from bloomlink_owner.client.status import await_result

        answer = await_result(_client(invite, route, timeout), print)
    elif result and not invite:
        answer = load_result(Path(result))
    else:
        raise BloomlinkError("Give either `invite`, to ask the linker, or `result`, a file.")
    with tempfile.TemporaryDirectory() as folder:
        write_clusters(answer, row_map, str(ids), path := Path(folder, "clusters.csv"))
        clusters = pl.read_csv(path.read_bytes(), infer_schema=False)
    in_order = own.to_frame().join(clusters, on="id", how="left", maintain_order="left")
    return arguments.clusters_like(data, table, in_order)


def _client(invite: File, route: "Route | None", timeout: float | None) -> "Client":
    from bloomlink_common.channel import Route
    from bloomlink_common.formats.invite import load_invite
    from bloomlink_owner.client.calls import Client

    return Client(load_invite(Path(invite)), route or Route(), timeout=timeout)


def _output(data: Data, out: File) -> Path:
    if isinstance(data, str | Path):
        refuse_replacing([Path(data)], [Path(out)])
    return Path(out)
