"""The command line. It imports heavy libraries inside commands, so --help is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_analyst.table_format import TableFormat
from bloomlink_common.runtime.commandline import Force, command_group, option_groups, run
from bloomlink_common.transport.options import connection_options

if TYPE_CHECKING:
    from bloomlink_common.channel import Route

app = command_group("Get a study's linked rows, without anyone's name.")


@app.command()
def keygen(
    out: Annotated[Path, typer.Option(help="The private key to write, such as analyst.private.")],
    force: Force = False,
) -> None:
    """Make your key pair. The study names its public half."""
    from bloomlink_analyst.keys import analyst_keygen
    from bloomlink_common.formats.keys import public_path

    digits = analyst_keygen(out, force=force)
    print(f"Wrote {out}. Keep it, and send it to nobody.")
    print(f"Wrote {public_path(out)}. Send it to the owner who drafts the study.")
    print(f"Its fingerprint is {digits}. Read that out to every owner.")


@app.command()
def fingerprint(key: Annotated[Path, typer.Option(help="Your private key.")]) -> None:
    """Print the digits by which owners recognise your key in a study."""
    from bloomlink_analyst.keys import AnalystKey

    print(AnalystKey.load(key).public.fingerprint)


@app.command()
@option_groups(route=connection_options())
def merge(
    payloads: Annotated[list[Path], typer.Argument(help="Each owner's file from `owner attach`.")],
    key: Annotated[Path, typer.Option(help="Your private key.")],
    out: Annotated[Path, typer.Option(help="The folder for the tables and quality.html.")],
    invite: Annotated[
        Path | None, typer.Option(help="Wait for the linker of this recipient.invite.")
    ] = None,
    result: Annotated[
        Path | None, typer.Option(help="Or read recipient.result, from `linker link`.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMNS", help="Show the quality by these kept columns too."),
    ] = None,
    format: Annotated[
        TableFormat, typer.Option(case_sensitive=False, help="Of the tables.")
    ] = TableFormat.CSV,
    allow_missing: Annotated[
        bool,
        typer.Option("--allow-missing", help="Go on if a payload lacks rows that were linked."),
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Give up after waiting this many seconds.")
    ] = None,
    force: Force = False,
    *,
    route: "Route",
) -> None:
    """Write one table of the cohort's rows for each party, and a page on their links' quality."""
    from bloomlink_analyst.merge import merge

    merged = merge(
        payloads,
        key,
        invite=invite,
        result=result,
        out=out,
        by=by or (),
        format=format,
        allow_missing=allow_missing,
        force=force,
        timeout=timeout,
        route=route,
    )
    for party, frame in merged.items():
        print(f"Wrote {len(frame):,} rows to {out / f'{party}.{format}'}.")
    print(f"Join them on person_id. They come from run {merged.run}: see {out / 'quality.html'}.")


def main() -> None:
    run(app)
