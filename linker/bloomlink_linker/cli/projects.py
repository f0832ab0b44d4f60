"""`linker project`: commands that act on one project, through the state folder."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bloomlink_common.runtime.commandline import AsJson, Force, option_groups
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.cli.link_options import Threshold, link_and_engine_options
from bloomlink_linker.cli.state_option import StateFolder
from bloomlink_linker.linkage.idle_options import refuse_idle_options
from bloomlink_linker.options import Options
from bloomlink_linker.service import lifecycle, overview, runs, store, tokens
from bloomlink_linker.service.endpoint import await_endpoint
from bloomlink_linker.service.state import State

project = typer.Typer(help="Make, watch and end projects.", no_args_is_help=True)
app = typer.Typer()
app.add_typer(project, name="project")

Name = Annotated[str, typer.Argument(help="The project's name.")]
OneParty = Annotated[str, typer.Option(help="The party's name, or recipient for the analyst.")]
Invites = Annotated[Path, typer.Option(help="The folder for PARTY.invite.")]


def _open(folder: Path) -> State:
    """Open the state and expire overdue projects, which no server may have been running to do."""
    state = State(folder)
    lifecycle.expire(state)
    return state


def _given(context: typer.Context, options: Options) -> dict[str, Any]:
    """The linkage options that the command line names, which override the server's."""
    sources = {field.name: context.get_parameter_source(field.name) for field in fields(options)}
    return {
        name: getattr(options, name)
        for name, source in sources.items()
        if source and source.name == "COMMANDLINE"
    }


@project.command()
@option_groups(options=link_and_engine_options)
def create(
    context: typer.Context,
    name: Name,
    state: StateFolder,
    study: Annotated[Path, typer.Option(help="The study that the parties agreed on.")],
    party: Annotated[list[str], typer.Option(help="A party's name. Repeat it for each.")],
    invites: Invites,
    expires_in: Annotated[float, typer.Option(help="Days that it may take to complete.")] = 30,
    force: Force = False,
    approximate: Annotated[
        bool,
        typer.Option(
            "--approximate",
            help="For a standing clk, rlb or abf study: search only for the changed rows. "
            "Runs are quicker, and differ slightly from a fresh one.",
        ),
    ] = False,
    *,
    options: Options,
) -> None:
    """Make a project with a fixed roster, and write an invite for each party."""
    from bloomlink_common.study_file import load_study

    options = replace(options, approximate=approximate)
    refuse_idle_options(options, agreed := load_study(study))
    plan = lifecycle.Plan(name, agreed, party, expires_in, _given(context, options))
    opened, endpoint = await_endpoint(state)
    lifecycle.create(opened, endpoint, plan, invites, force=force)
    print(f"Made project {name} at {endpoint.address}. Send each party its own invite, privately:")
    for member in plan.invited:
        print(f"  {tokens.invite_path(invites, member)}")


@project.command("list")
def list_projects(state: StateFolder, as_json: AsJson = False) -> None:
    """List the projects."""
    projects = store.select(_open(state))
    print(json.dumps([*map(overview.facts, projects)]) if as_json else overview.listing(projects))


@project.command()
def status(name: Name, state: StateFolder, as_json: AsJson = False) -> None:
    """Show a project's phase and each party's upload."""
    found = store.named(_open(state), name)
    print(json.dumps(overview.facts(found)) if as_json else overview.details(found))


@project.command()
def report(
    name: Name,
    state: StateFolder,
    out: Annotated[Path | None, typer.Option(help="Write an HTML page here.")] = None,
    force: Force = False,
) -> None:
    """Print the aggregates of the latest run as JSON, or write them as a page."""
    found = runs.finished(_open(state), name)
    run, summary, page = runs.report(found)
    if run != found.run:
        note = f"This describes run {run}, the last that linked all rows, not run {found.run}."
        typer.echo(note, err=True)
    if out is None:
        print(summary)
        return
    from bloomlink_linker.linkage.run_files import REPORT

    REPORT.check(out, force=force)
    with written(out) as file:
        file.write(page.encode())
    print(f"Wrote {out}.")


@project.command()
def recut(name: Name, state: StateFolder, threshold: Threshold = None) -> None:
    """Cut the clusters at another threshold, or at the first again. Every cluster gets a new ID."""
    run = runs.recut(_open(state), name, threshold)
    merges = store.named(_open(state), name).has_recipient
    then = "The analyst must merge again" if merges else "Every party must fetch again"
    print(f"Project {name} now has run {run}, with all-new IDs. {then}.")


@project.command()
@option_groups(options=link_and_engine_options)
def retry(context: typer.Context, name: Name, state: StateFolder, options: Options) -> None:
    """Link a failed project again, from the uploads that it kept."""
    opened = _open(state)
    refuse_idle_options(options, store.study_of(opened, store.named(opened, name)))
    lifecycle.retry(opened, name, _given(context, options))
    print(f"Project {name} will link again.")


@project.command()
def revoke(name: Name, state: StateFolder, party: OneParty) -> None:
    """Stop a party's token from working, at once."""
    tokens.revoke(_open(state), name, party)
    print(f"Revoked the token of {party}. `linker project reissue` makes a new one.")


@project.command()
def reissue(
    name: Name, state: StateFolder, party: OneParty, invites: Invites, force: Force = False
) -> None:
    """Write a new invite for a party, and revoke its old one."""
    tokens.reissue(*await_endpoint(state), name, party, invites, force=force)
    print(f"Wrote {tokens.invite_path(invites, party)}. The old invite no longer works.")


@project.command()
def discard(name: Name, state: StateFolder, party: OneParty) -> None:
    """Delete a party's upload and wait for another, or its changes that failed to link."""
    lifecycle.discard(opened := _open(state), name, party)
    if store.named(opened, name).run:
        print(f"Project {name} goes on without the unlinked changes of {party}.")
    else:
        print(f"Project {name} waits for {party} again.")


@project.command()
def delete(name: Name, state: StateFolder) -> None:
    """Delete a project with its uploads, results and tokens. Its audit entries stay."""
    lifecycle.delete(_open(state), name)
    print(f"Deleted project {name}.")
