"""The options of every command that reads a table. Each defaults to None."""

from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

IdColumn = Annotated[
    str | None,
    typer.Option(
        "--id-column", metavar="COLUMN", help="The row IDs. Default: `id`, or else the row number."
    ),
]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="COLUMN=MEANING",
        help="What a column holds, such as given, family, name, birth_date, text or ignore. "
        "Repeat for each column.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The text encoding, such as cp1250."),
]
DateOrder = Annotated[
    str | None,
    typer.Option("--date-order", metavar="dmy|mdy|ymd", help="How to read 03/04/1985."),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook.")
]


def read_options(
    id_column: str | None = None,
    mapping: list[str] | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> "ReadOptions":
    from bloomlink_owner.reading import ReadOptions

    pairs = [entry.rpartition("=") for entry in mapping or ()]
    if not all(column and meaning for column, _, meaning in pairs):
        raise BloomlinkError("--map takes COLUMN=MEANING, such as --map vorname=given.")
    meanings = {column: meaning for column, _, meaning in pairs}
    return ReadOptions(id_column, meanings, encoding, date_order and date_order.lower(), sheet)
