"""Commands that talk to the linker."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import refuse_replacing

if TYPE_CHECKING:
    from bloomlink_owner.client.calls import Client

app = typer.Typer()

InviteFile = Annotated[Path, typer.Option(help="The invite from the linker's operator.")]
Proxy = Annotated[
    str | None,
    typer.Option(
        envvar="BLOOMLINK_PROXY",
        help="Connect through this proxy, http://HOST:PORT. No other proxy is ever used.",
    ),
]
Certificate = Annotated[
    Path | None, typer.Option(help="Your client certificate (PEM), if the linker demands one.")
]
Key = Annotated[Path | None, typer.Option(help="The client certificate's key (PEM).")]
RetryFor = Annotated[
    float | None,
    typer.Option(
        min=0,
        help="Seconds to keep trying an unreachable linker. Default: 3, or 120 once it answered.",
    ),
]


def _client(
    invite: Path,
    proxy: str | None,
    certificate: Path | None,
    key: Path | None,
    retry_for: float | None,
    timeout: float | None = None,
) -> "Client":
    from bloomlink_common.channel import Route
    from bloomlink_common.formats.invite import load_invite
    from bloomlink_owner.client.calls import Client

    route = Route(proxy, certificate, key)
    return Client(load_invite(invite), route, retry_for=retry_for, timeout=timeout)


@app.command()
def submit(
    encoded: Annotated[
        Path, typer.Argument(help="The file that `owner encode` or `update` wrote.")
    ],
    invite: InviteFile,
    start_over: Annotated[
        bool,
        typer.Option(
            "--start-over",
            help="After losing your row map: withdraw all your rows from a standing project, "
            "and put this file in their place.",
        ),
    ] = False,
    proxy: Proxy = None,
    certificate: Certificate = None,
    key: Key = None,
    retry_for: RetryFor = None,
) -> None:
    """Send an encoded file to the linker. Repeating this is always safe."""
    from bloomlink_owner.client.status import describe

    client = _client(invite, proxy, certificate, key, retry_for)
    receipt = client.submit(encoded, start_over=start_over)
    verb = "already had these" if receipt.repeated else "stored"
    print(f"The linker {verb} {receipt.rows:,} rows for party {client.invite.party}.")
    print(describe(client.invite.project, receipt.status))


@app.command()
def status(
    invite: InviteFile,
    proxy: Proxy = None,
    certificate: Certificate = None,
    key: Key = None,
    retry_for: RetryFor = None,
) -> None:
    """Say where the project stands, and whom it waits for."""
    from bloomlink_owner.client.status import describe

    client = _client(invite, proxy, certificate, key, retry_for)
    answer = client.status()
    print(describe(client.invite.project, answer))
    sent = f"{answer.rows:,} rows" if answer.rows else "nothing"
    print(f"Party {client.invite.party} has submitted {sent}.")


@app.command()
def fetch(
    ids: Annotated[Path, typer.Option(help="The row map that `owner encode` wrote.")],
    out: Annotated[Path, typer.Option(help="The CSV of id,cluster_id to write.")],
    invite: Annotated[Path | None, typer.Option(help="Wait for this invite's linker.")] = None,
    result: Annotated[Path | None, typer.Option(help="Or read a file from `linker link`.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Give up after waiting this many seconds.")
    ] = None,
    since: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=2**32 - 1,
            help="In a standing project: only rows that came, or changed ID, after this run.",
        ),
    ] = None,
    proxy: Proxy = None,
    certificate: Certificate = None,
    key: Key = None,
    retry_for: RetryFor = None,
) -> None:
    """Get a cluster ID for each of your rows."""
    from bloomlink_common.formats.result_file import load_result
    from bloomlink_owner.results.clusters_file import rows_of, write_clusters
    from bloomlink_owner.uploads.row_map import first_handle, read_row_map

    refuse_replacing(filter(None, (ids, invite, result)), [out])
    if since and result:
        raise BloomlinkError("--since asks a linker, so it goes with --invite, not with --result.")
    first_handle(ids)  # refuses a bad map before any waiting
    row_map = None if since else read_row_map(ids)
    if invite and not result:
        from bloomlink_owner.client.status import await_result

        client = _client(invite, proxy, certificate, key, retry_for, timeout)
        answer = await_result(client, partial(typer.echo, err=True), since or 0)
    elif result and not invite:
        answer = load_result(result)
    else:
        raise BloomlinkError("Give either --invite, to ask the linker, or --result, a file.")
    write_clusters(answer, row_map or rows_of(answer, ids), str(ids), out)
    print(f"Wrote the cluster IDs of {len(answer.handles):,} rows to {out}, from run {answer.run}.")
    if since:
        print(f"Your other rows have the IDs that they had in run {since}, unless withdrawn.")
    elif row_map and (absent := len(row_map.ids) - len(answer.handles)):
        print(f"{absent:,} other rows of {ids} were withdrawn, or have not been submitted.")
