"""`owner check` and `owner attach`."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.cli import reading_options as reading

app = typer.Typer()

File = Annotated[Path, typer.Argument(help="Your table: CSV, TSV, Excel or Parquet.")]


@app.command()
def check(
    file: File,
    study: Annotated[
        Path | None, typer.Option(help="The study. Without it, every recognised field is checked.")
    ] = None,
    show_values: Annotated[
        bool, typer.Option("--show-values", help="Print unreadable and over-frequent values.")
    ] = False,
    id_column: reading.IdColumn = None,
    mapping: reading.Map = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    sheet: reading.Sheet = None,
) -> None:
    """Count gaps, unreadable and over-frequent values, and the rows too empty to link."""
    from bloomlink_common.study_file import load_study
    from bloomlink_owner.check import faults
    from bloomlink_owner.check.report import check_report
    from bloomlink_owner.reading import open_table

    agreed = load_study(study) if study else None
    table = open_table(file, reading.read_options(id_column, mapping, encoding, date_order, sheet))
    print(f"Fields and their columns in {file}:\n{table.mapping((agreed or table).fields)}\n")
    print(check_report(faults.check(table, agreed), show_values=show_values))


@app.command()
def attach(
    file: File,
    clusters: Annotated[Path, typer.Argument(help="Its cluster IDs, from `owner fetch`.")],
    keep: Annotated[
        list[str], typer.Option(metavar="COLUMNS", help="The columns to keep, with commas between.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The CSV to write. Default for a.csv: a.analyst.csv.")
    ] = None,
    id_column: reading.IdColumn = None,
    mapping: reading.Map = None,
    encoding: reading.Encoding = None,
    sheet: reading.Sheet = None,
) -> None:
    """Write the analyst's file: cluster IDs and the kept columns, without names or row IDs."""
    from bloomlink_owner.reading import open_table
    from bloomlink_owner.results import analyst_file

    table = open_table(file, reading.read_options(id_column, mapping, encoding, sheet=sheet))
    out = out or file.with_suffix(".analyst.csv")
    if out.exists() and (out.samefile(file) or out.samefile(clusters)):
        raise BloomlinkError(f"{out} is one of the inputs. Choose another --out.")
    print(
        f"Wrote {analyst_file.attach(table, clusters, keep, out):,} rows to {out}, for the analyst."
    )
