"""Commands for the server and its state folder as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_linker.cli.link_options import link_and_engine_options
from bloomlink_linker.cli.state_option import StateFolder
from bloomlink_linker.options import Options
from bloomlink_linker.service.settings import Quotas, Settings, Trust

app = typer.Typer()


@app.command()
@option_groups(options=link_and_engine_options)
def serve(
    state: StateFolder,
    listen: Annotated[str, typer.Option(help="HOST:PORT. Port 0 picks one.")] = Settings.listen,
    public_address: Annotated[
        str | None, typer.Option(help="The HOST:PORT that owners dial, if it is another.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(help="Your own certificate chain (PEM), reread when it changes.")
    ] = None,
    key: Annotated[Path | None, typer.Option(help="That certificate's key (PEM).")] = None,
    trust_root: Annotated[
        Path | None, typer.Option(help="That certificate's authority (PEM), which invites pin.")
    ] = None,
    client_root: Annotated[
        Path | None, typer.Option(help="Demand client certificates from this authority (PEM).")
    ] = None,
    certificate_days: Annotated[
        float, typer.Option(min=1e-5, max=3_650, help="The life of a certificate that it issues.")
    ] = Trust.certificate_days,
    metrics: Annotated[
        str | None, typer.Option(help="Serve Prometheus metrics over HTTP on this HOST:PORT.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Linkages at one time.")] = Settings.jobs,
    max_rows: Annotated[int, typer.Option(min=1, help="Rows in one upload.")] = Quotas.rows,
    max_streams: Annotated[
        int, typer.Option(min=1, help="Calls that one party may have open.")
    ] = Quotas.party_streams,
    max_call_rate: Annotated[
        int, typer.Option(min=1, help="Calls a second from one party.")
    ] = Quotas.calls_per_second,
    stall_seconds: Annotated[
        int, typer.Option(min=1, help="Drop a call whose client is silent for this long.")
    ] = Quotas.stall_seconds,
    *,
    options: Options,
) -> None:
    """Run the linker until SIGTERM. Its linkage options are the defaults of every project."""
    from bloomlink_linker.service import server
    from bloomlink_linker.service.launch import READY

    settings = Settings(
        listen,
        public_address,
        metrics,
        jobs,
        Trust(certificate, key, trust_root, client_root, certificate_days),
        Quotas(max_rows, max_streams, max_call_rate, stall_seconds),
        options,
    )
    server.serve(state, settings, lambda endpoint: print(READY + endpoint.listen, flush=True))


@app.command()
def health(
    state: StateFolder,
    certificate: Annotated[Path | None, typer.Option(help="A client certificate (PEM).")] = None,
    key: Annotated[Path | None, typer.Option(help="That certificate's key (PEM).")] = None,
) -> None:
    """Make a gRPC health check of the server, and exit 0 if it is serving."""
    from bloomlink_common.channel import Route
    from bloomlink_linker.service.health import check_health

    print(f"Serving on {check_health(state, Route(None, certificate, key))}")


@app.command()
def audit(
    state: StateFolder,
    project: Annotated[str | None, typer.Option(help="Only this project's entries.")] = None,
) -> None:
    """Print the audit log as JSON lines."""
    from bloomlink_linker.service.audit import entries
    from bloomlink_linker.service.state import State

    for entry in entries(State(state), project):
        print(entry)


@app.command()
def backup(
    state: StateFolder,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    force: Force = False,
) -> None:
    """Copy the state into one file. The server may be running."""
    from bloomlink_linker.service.backup import back_up
    from bloomlink_linker.service.state import State

    unfinished = back_up(State(state), out, force=force)
    print(f"Wrote {out}. Guard it as you guard the state folder.")
    if unfinished:
        print(f"It holds filters of {', '.join(unfinished)}: delete it when they are due to go.")


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(help="A file from `linker backup`.")],
    state: StateFolder,
) -> None:
    """Make a new state folder from a backup."""
    from bloomlink_linker.service.backup import restore

    restore(backup, state)
    print(f"Restored {state}. Serve it at the same public address, and the invites stay good.")
