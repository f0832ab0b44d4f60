"""`owner submit`, `owner status`, `owner fetch` and `owner attach`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_common.transport.options import connection_options
from bloomlink_owner.cli.reading_options import read_options

if TYPE_CHECKING:
    from bloomlink_common.channel import Route
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

_ROUTE = connection_options("--key")
InviteFile = Annotated[Path, typer.Option(help="The invite from the linker's operator.")]


@app.command()
@option_groups(route=_ROUTE)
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
@option_groups(route=_ROUTE)
def status(invite: InviteFile, route: "Route") -> None:
    """Say where the project stands, and whom it waits for."""
    from bloomlink_owner.steps.submission import status

    answer = status(invite, route=route)
    sent = f"{answer.rows:,} rows" if answer.rows else "nothing"
    print(f"{answer.in_words}\nParty {answer.party} has submitted {sent}.")


@app.command()
@option_groups(route=_ROUTE)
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
    files: Annotated[
        list[str],
        typer.Argument(help="Your table. Without --ids, then its cluster IDs from `owner fetch`."),
    ],
    keep: Annotated[
        list[str], typer.Option(metavar="COLUMNS", help="The columns to keep, with commas between.")
    ],
    ids: Annotated[
        Path | None, typer.Option(help="To seal for the study's recipient: the table's row map.")
    ] = None,
    study: Annotated[Path | None, typer.Option(help="With --ids: the study.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The file to write. Default for a.csv: a.payload or a.analyst.csv."),
    ] = None,
    force: Force = False,
    *,
    read: "ReadOptions",
) -> None:
    """Write the kept columns for an analyst, without names or row IDs."""
    if bool(ids) != bool(study) or (not ids and len(files) < 2):
        raise BloomlinkError(
            "To seal a payload for the study's recipient, give --ids and --study. If it has no "
            "recipient, give neither: name your table, and then the file from `owner fetch`."
        )

    from bloomlink_common.runtime.engines import is_url
    from bloomlink_owner.reading.sources.formats import party_name
    from bloomlink_owner.steps.results import attach, seal_payload

    folder = Path() if is_url(files[0]) else Path(files[0]).parent
    if ids and study:
        out = out or folder / f"{party_name(files)}.payload"
        rows = seal_payload(files, ids, study, keep, out, force=force, read=read)
        print(f"Sealed {rows:,} rows in {out}. Send it to the analyst, by any route.")
    else:
        *table, clusters = files
        out = out or folder / f"{party_name(table)}.analyst.csv"
        rows = attach(table, Path(clusters), keep, out, force=force, read=read)
        print(f"Wrote {rows:,} rows to {out}, for the analyst.")
