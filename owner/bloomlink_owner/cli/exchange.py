"""`owner submit`, `owner status`, `owner fetch` and `owner attach`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_owner.cli.reading_options import TableFiles, read_options

if TYPE_CHECKING:
    from bloomlink_common.channel import Route
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

InviteFile = Annotated[Path, typer.Option(help="The invite from the linker's operator.")]


def connection_options(
    proxy: Annotated[
        str | None,
        typer.Option(
            envvar="BLOOMLINK_PROXY",
            help="Connect through this proxy, http://HOST:PORT. No other proxy is ever used.",
        ),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(help="Your client certificate (PEM), if the linker demands one.")
    ] = None,
    key: Annotated[Path | None, typer.Option(help="The client certificate's key (PEM).")] = None,
    retry_for: Annotated[
        float | None,
        typer.Option(
            min=0, help="Seconds to keep trying an unreachable linker: 3, or 120 once it answered."
        ),
    ] = None,
) -> "Route":
    from bloomlink_common.channel import Route

    return Route(proxy, certificate, key, retry_for)


@app.command()
@option_groups(route=connection_options)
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
    *,
    route: "Route",
) -> None:
    """Send an encoded file to the linker. Repeating this is always safe."""
    from bloomlink_owner.steps.submission import submit

    submit(encoded, invite, start_over=start_over, route=route)


@app.command()
@option_groups(route=connection_options)
def status(invite: InviteFile, route: "Route") -> None:
    """Say where the project stands, and whom it waits for."""
    from bloomlink_owner.steps.submission import status

    answer = status(invite, route=route)
    sent = f"{answer.rows:,} rows" if answer.rows else "nothing"
    print(f"{answer.in_words}\nParty {answer.party} has submitted {sent}.")


@app.command()
@option_groups(route=connection_options)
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
    force: Force = False,
    *,
    route: "Route",
) -> None:
    """Get a cluster ID for each of your rows."""
    from bloomlink_owner.steps.results import fetch_run

    done = fetch_run(
        ids,
        invite=invite,
        result=result,
        since=since,
        out=out,
        force=force,
        timeout=timeout,
        route=route,
    )
    print(f"Wrote the cluster IDs of {len(done.clusters):,} rows to {out}, from run {done.run}.")
    if since:
        print(f"Your other rows have the IDs that they had in run {since}, unless withdrawn.")
    elif done.absent:
        print(f"{done.absent:,} other rows of {ids} were withdrawn, or have not been submitted.")


@app.command()
@option_groups(read=read_options)
def attach(
    files: TableFiles,
    clusters: Annotated[Path, typer.Argument(help="Its cluster IDs, from `owner fetch`.")],
    keep: Annotated[
        list[str], typer.Option(metavar="COLUMNS", help="The columns to keep, with commas between.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The CSV to write. Default for a.csv: a.analyst.csv.")
    ] = None,
    force: Force = False,
    *,
    read: "ReadOptions",
) -> None:
    """Write the analyst's file: cluster IDs and the kept columns, without names or row IDs."""
    from bloomlink_owner.reading.sources.formats import is_url, party_name
    from bloomlink_owner.steps.results import attach

    folder = Path() if is_url(files[0]) else Path(files[0]).parent
    out = out or folder / f"{party_name(files)}.analyst.csv"
    rows = attach(files, clusters, keep, out, force=force, read=read)
    print(f"Wrote {rows:,} rows to {out}, for the analyst.")
