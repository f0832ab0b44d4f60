"""How every command that reads a table names it and says how to read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

_FORMATS = "CSV, Excel, Parquet, FHIR, SAS, Stata, SPSS, dBase or SQLite"
TableFile = Annotated[
    str, typer.Argument(help=f"Your table: a file ({_FORMATS}), a folder or a database's URL.")
]
TableFiles = Annotated[
    list[str],
    typer.Argument(help=f"Your table: files ({_FORMATS}), folders, or a database's URL."),
]
Parties = Annotated[
    list[str], typer.Argument(help="One file, folder or database's URL for each party.")
]


def read_options(
    id_column: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The row IDs. Default: `id`, or else the row number."),
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COLUMN=MEANING",
            help="What a column holds, such as given, family, name, birth_date, text or ignore. "
            "Repeat for each column.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text encoding, such as cp1250.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 03/04/1985.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")
    ] = None,
    name_order: Annotated[
        str | None,
        typer.Option(
            metavar="ORDER",
            help="How a column of whole names is written: given-first, family-first or "
            "two-families-first. Default: as the rows show.",
        ),
    ] = None,
    sex_codes: Annotated[
        str | None, typer.Option(metavar="MALE,FEMALE", help="The file's own codes, such as 1,0.")
    ] = None,
    date_epoch: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What birth dates count from, if they are numbers: excel, excel-1904, sas, unix, "
            "sas-seconds, unix-seconds or unix-milliseconds.",
        ),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Where people were born, if birth times are in UTC."),
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="SQL", help="The SELECT statement, for a database.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table or view of a database.")
    ] = None,
    layout: Annotated[
        Path | None, typer.Option(help="For columns of fixed width: a CSV of name,start,width.")
    ] = None,
    saved_options: Annotated[
        Path | None,
        typer.Option("--read-options", help="These options, from `owner check --save-options`."),
    ] = None,
) -> "ReadOptions":
    from bloomlink_owner.reading import ReadOptions

    pairs = [entry.rpartition("=") for entry in mapping or ()]
    if not all(column and meaning for column, _, meaning in pairs):
        raise BloomlinkError("--map takes COLUMN=MEANING, such as --map vorname=given.")
    meanings = {column: meaning for column, _, meaning in pairs}
    given = ReadOptions(
        id_column,
        meanings,
        encoding,
        date_order and date_order.lower(),
        sheet,
        name_order=name_order and name_order.lower(),
        sex_codes=sex_codes,
        date_epoch=date_epoch and date_epoch.lower(),
        time_zone=time_zone,
        query=query,
        table=table,
        layout=layout,
    )
    return given.over(ReadOptions.load(saved_options)) if saved_options else given
