"""`owner check` and `owner attach`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import option_groups
from bloomlink_owner.cli.reading_options import read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

File = Annotated[Path, typer.Argument(help="Your table: CSV, TSV, Excel or Parquet.")]


@app.command()
@option_groups(read=read_options)
def check(
    file: File,
    study: Annotated[
        Path | None, typer.Option(help="The study. Without it, every recognised field is checked.")
    ] = None,
    show_values: Annotated[
        bool, typer.Option("--show-values", help="Print unreadable and over-frequent values.")
    ] = False,
    *,
    read: "ReadOptions",
) -> None:
    """Count gaps, unreadable and over-frequent values, and the rows too empty to link."""
    from bloomlink_common.study_file import load_study
    from bloomlink_owner.check import faults
    from bloomlink_owner.check.report import check_report
    from bloomlink_owner.reading import open_table

    agreed = load_study(study) if study else None
    table = open_table(file, read)
    print(f"Fields and their columns in {file}:\n{table.mapping((agreed or table).fields)}\n")
    print(check_report(faults.check(table, agreed), show_values=show_values))


@app.command()
@option_groups(read=read_options)
def attach(
    file: File,
    clusters: Annotated[Path, typer.Argument(help="Its cluster IDs, from `owner fetch`.")],
    keep: Annotated[
        list[str], typer.Option(metavar="COLUMNS", help="The columns to keep, with commas between.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The CSV to write. Default for a.csv: a.analyst.csv.")
    ] = None,
    *,
    read: "ReadOptions",
) -> None:
    """Write the analyst's file: cluster IDs and the kept columns, without names or row IDs."""
    from bloomlink_owner.reading import open_table
    from bloomlink_owner.results import analyst_file

    table = open_table(file, read)
    out = out or file.with_suffix(".analyst.csv")
    if out.exists() and (out.samefile(file) or out.samefile(clusters)):
        raise BloomlinkError(f"{out} is one of the inputs. Choose another --out.")
    print(
        f"Wrote {analyst_file.attach(table, clusters, keep, out):,} rows to {out}, for the analyst."
    )
