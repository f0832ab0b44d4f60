"""`owner describe`, `owner init` and `owner check`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_owner.cli.reading_options import TableFile, TableFiles, read_options
from bloomlink_owner.cli.study_options import study_options

if TYPE_CHECKING:
    from bloomlink_owner.drafting import Choices
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()


@app.command()
@option_groups(read=read_options)
def describe(
    files: TableFiles,
    out: Annotated[Path, typer.Option(help="The profile to write.")],
    force: Force = False,
    *,
    read: "ReadOptions",
) -> None:
    """Write a profile for the study's drafter: kinds of field and coarse rates, no values."""
    from bloomlink_owner.steps.drafting import describe

    describe(files, out=out, force=force, read=read)
    print(f"Wrote {out}. Send it to the drafter.")


@app.command()
@option_groups(choices=study_options, read=read_options)
def init(
    file: TableFile,
    out: Annotated[Path, typer.Option(help="The study to write.")],
    profiles: Annotated[
        list[Path] | None, typer.Argument(help="The other parties' profiles.")
    ] = None,
    expected_rows: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The rows of all parties together. Default: your file's and the profiles', "
            "or twice your file's if there is no profile.",
        ),
    ] = None,
    standing: Annotated[
        bool, typer.Option("--standing", help="Let parties add, correct and withdraw rows later.")
    ] = False,
    recipient: Annotated[
        Path | None,
        typer.Option(help="An analyst's public key. It gets the linked rows, and no owner does."),
    ] = None,
    cohort: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARTY",
            help="The recipient gets only the people whom this party holds. Repeat it for more. "
            "Default: everyone.",
        ),
    ] = None,
    force: Force = False,
    *,
    choices: "Choices",
    read: "ReadOptions",
) -> None:
    """Draft the study from your file and the other parties' profiles."""
    from bloomlink_owner.steps.drafting import draft

    choices = replace(choices, expected_rows=expected_rows, standing=standing)
    draft(
        file,
        profiles or (),
        recipient=recipient,
        cohort=cohort or (),
        out=out,
        force=force,
        read=read,
        **vars(choices),
    )
    print(f"Wrote {out}. It is public: send it to every party and to the linker.")


@app.command()
@option_groups(read=read_options)
def check(
    files: TableFiles,
    study: Annotated[
        Path | None, typer.Option(help="The study. Without it, every recognised field is checked.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Write an HTML page for your approver: what this study would disclose."),
    ] = None,
    show_values: Annotated[
        bool, typer.Option("--show-values", help="Print unreadable and over-frequent values.")
    ] = False,
    save_options: Annotated[
        Path | None, typer.Option(help="Write the reading options to a file, for --read-options.")
    ] = None,
    force: Force = False,
    *,
    read: "ReadOptions",
) -> None:
    """Count gaps, unreadable and over-frequent values, and the rows too empty to link."""
    from bloomlink_owner.steps.drafting import check

    report = check(
        files,
        study,
        out=out,
        show_values=show_values,
        save_options=save_options,
        force=force,
        read=read,
    )
    print(f"\n{report}")
    if out:
        print(f"Wrote {out}, for your approver. It holds no value from the data.")
    if save_options:
        print(f"Wrote {save_options}. Pass it to any command as --read-options.")
