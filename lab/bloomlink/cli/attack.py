"""`bloomlink attack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import option_groups
from bloomlink_owner.cli.reading_options import Parties, read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()


@app.command()
@option_groups(read=read_options)
def attack(
    files: Parties,
    study: Annotated[Path, typer.Option(help="The study to judge.")],
    truth: Annotated[
        Path | None, typer.Option(help="party,id,entity[,group]. Default: a linkage decides.")
    ] = None,
    register: Annotated[
        Path | None,
        typer.Option(
            help="Everyone whom the linker can name, one row each. With --truth, its IDs are the "
            "entities. Default: the files' own people."
        ),
    ] = None,
    households: Annotated[
        Path | None, typer.Option(help="entity,household. Default: inferred from the fields.")
    ] = None,
    known: Annotated[
        int | None,
        typer.Option(
            min=0, help="Records that the linker knows. Default: 1000, or a third of the people."
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="frequency, profiles, graph or tokens; linker for those four; or owner. "
            "Repeatable. Default: all.",
        ),
    ] = None,
    targets: Annotated[
        int, typer.Option(min=100, help="Rows to sample for the slowest steps.")
    ] = 5_000,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Repeat a run: fixes its secrets and known records.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    read: "ReadOptions",
) -> None:
    """Play a curious linker and owner on data that you hold, and count whom a study exposes."""
    from bloomlink import attacks
    from bloomlink.evaluation.truth import read_columns, read_truth
    from bloomlink_common.formats.parties import by_party
    from bloomlink_common.study_file import load_study
    from bloomlink_owner.reading import open_tables, party_name

    listed = {"": register} if register else {}  # no party has an empty name
    tables = open_tables(by_party(files, party_name) | listed, read)
    scenario = attacks.Scenario(
        read_truth(truth) if truth else None,
        tables.pop("", None),
        read_columns(households, ("entity", "household")) if households else None,
        known,
        targets,
        seed,
    )
    audit = attacks.attack(load_study(study), tables, scenario, only or ("linker", "owner"))
    typer.echo(audit.as_json() if as_json else audit.in_words())
