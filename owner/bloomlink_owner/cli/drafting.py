"""`owner describe` and `owner init`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import option_groups
from bloomlink_owner.cli.reading_options import read_options
from bloomlink_owner.cli.study_options import study_options

if TYPE_CHECKING:
    from bloomlink_owner.drafting import Choices
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

File = Annotated[Path, typer.Argument(help="Your CSV, TSV, Excel or Parquet file.")]


@app.command()
@option_groups(read=read_options)
def describe(
    file: File,
    out: Annotated[Path, typer.Option(help="The profile to write.")],
    *,
    read: "ReadOptions",
) -> None:
    """Write a profile for the study's drafter: kinds of field and coarse rates, no values."""
    from bloomlink_common.runtime.outputs import refuse_replacing
    from bloomlink_owner import drafting
    from bloomlink_owner.reading import open_table

    refuse_replacing([file], [out])
    table = open_table(file, read)
    drafting.save_profile(drafting.describe(table), out)
    print(f"Fields of {file}:\n{table.mapping(table.fields)}\nWrote {out}. Send it to the drafter.")


@app.command()
@option_groups(choices=study_options, read=read_options)
def init(
    file: File,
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
    force: Annotated[bool, typer.Option("--force", help="Replace an existing study.")] = False,
    *,
    choices: "Choices",
    read: "ReadOptions",
) -> None:
    """Draft the study from your file and the other parties' profiles."""
    from bloomlink_common.runtime.outputs import refuse_existing, refuse_replacing
    from bloomlink_common.study_file import save_study
    from bloomlink_owner import drafting
    from bloomlink_owner.reading import open_table

    refuse_replacing([file, *(profiles or ())], [out])
    if not force:
        refuse_existing(out)
    others = {str(path): drafting.load_profile(path) for path in profiles or ()}
    table = open_table(file, read)
    own = drafting.describe(table, whole_names=drafting.has_whole_names(others.values()))
    parties = {str(file): own, **others}
    choices = replace(choices, expected_rows=expected_rows, standing=standing)
    study = drafting.study_from(list(parties.values()), choices)
    save_study(study, out)
    print(f"Fields:\n{table.mapping(study.fields)}\n{drafting.explain(study)}")
    for caution in drafting.cautions(study, parties):
        print(f"Warning: {caution}")
    print(f"Wrote {out}. It is public: send it to every party and to the linker.")
