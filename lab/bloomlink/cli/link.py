"""`bloomlink link`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_linker.cli.link_options import link_options
from bloomlink_linker.options import Options
from bloomlink_owner.cli.reading_options import Parties, read_options
from bloomlink_owner.cli.study_options import study_options

if TYPE_CHECKING:
    from bloomlink_owner.drafting import Choices
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()


@app.command()
@option_groups(choices=study_options, options=link_options, read=read_options)
def link(
    files: Parties,
    out: Annotated[Path, typer.Option(help="The folder for the clusters and the report.")],
    truth: Annotated[
        Path | None, typer.Option(help="party,id,entity: only to score the result.")
    ] = None,
    study: Annotated[Path | None, typer.Option(help="Use this study, not a new draft.")] = None,
    secret: Annotated[Path | None, typer.Option(help="Use this secret, not a fixed key.")] = None,
    no_duplicates: Annotated[
        list[str] | None,
        typer.Option(metavar="PARTY", help="A party that holds each person once. Repeatable."),
    ] = None,
    force: Force = False,
    *,
    choices: "Choices",
    options: Options,
    read: "ReadOptions",
) -> None:
    """Rehearse the whole protocol on files that you hold, and write each row's cluster."""
    from bloomlink.rehearsal.cluster_files import open_parties
    from bloomlink.rehearsal.folder import link_to_folder

    message = link_to_folder(
        open_parties(
            files, read, out, force=force, inputs=[truth, study, secret], threads=options.threads
        ),
        out,
        choices,
        options,
        study=study,
        secret=secret,
        truth=truth,
        force=force,
        no_duplicates=frozenset(no_duplicates or ()),
    )
    print(message)
