"""What a user can say about a table, and the file that keeps it from one month to the next."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl
import pydantic
import tomli_w

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study_file import first_fault
from bloomlink_owner.cleaning.dates import ORDERS
from bloomlink_owner.cleaning.epochs import EPOCHS

NAME_ORDERS = ("given-first", "family-first", "two-families-first")
"""In the order of how many family names come before the given name."""


@pydantic.with_config(extra="forbid")
@dataclass(frozen=True)
class ReadOptions:
    id_column: str | None = None
    """The column of row IDs. Unset, it is `id`, or else the row number."""
    mapping: Mapping[str, str] = field(default_factory=dict)
    """The meaning of some columns, by header."""
    encoding: str | None = None
    date_order: str | None = None
    """`dmy`, `mdy` or `ymd`."""
    sheet: str | None = None
    name_order: str | None = None
    """How a column of whole names is written: one of `NAME_ORDERS`."""
    sex_codes: str | None = None
    """The code for male, a comma, and the code for female."""
    date_epoch: str | None = None
    """What birth dates count from if they are numbers, such as `excel` or `sas`."""
    time_zone: str | None = None
    """Where people were born, for birth dates that are times in UTC."""
    query: str | None = None
    """For a database: the SQL that selects the rows."""
    table: str | None = None
    """For a database: the table or view to read whole."""
    layout: str | Path | None = None
    """For a file of fixed-width columns: the table that says where each is."""

    def __post_init__(self) -> None:
        if self.date_order not in (None, *ORDERS):
            raise BloomlinkError(
                "--date-order takes dmy (day first), mdy (month first) or ymd (year first)."
            )
        if self.name_order not in (None, *NAME_ORDERS):
            raise BloomlinkError(f"--name-order takes one of {', '.join(NAME_ORDERS)}.")
        if self.date_epoch not in (None, *EPOCHS):
            raise BloomlinkError(f"--date-epoch takes one of {', '.join(EPOCHS)}.")
        if self.sex_codes is not None:
            codes = [code.strip().lower() for code in self.sex_codes.split(",")]
            if len(codes) != 2 or codes[0] == codes[1] or not all(map(str.isalnum, codes)):
                raise BloomlinkError("--sex-codes takes MALE,FEMALE, such as H,M or 1,0.")
        if self.time_zone is not None and not _is_time_zone(self.time_zone):
            raise BloomlinkError("--time-zone takes a name such as Europe/Berlin, or UTC.")
        if self.query and self.table:
            raise BloomlinkError("Pass --query or --table, not both.")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Options from a TOML file that has the names of this class's fields."""
        with Path(path).open("rb") as file:
            content = file.read(limits.MAX_STUDY_BYTES)
        remedy = "Mend it, or write it again with `owner check --save-options`."
        try:
            settings = tomllib.loads(content.decode("utf-8-sig"))
            options = pydantic.TypeAdapter(cls).validate_python(settings)
        except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError):
            raise BloomlinkError(f"{path} is not a TOML file of options. {remedy}") from None
        except pydantic.ValidationError as error:
            raise BloomlinkError(f"{path}, {first_fault(error)}. {remedy}") from None
        layout = options.layout and Path(path).parent / options.layout
        return dataclasses.replace(options, layout=layout)

    def to_toml(self, folder: Path) -> str:
        """The text that `load` reads from a file in this folder."""
        layout = self.layout and Path(os.path.relpath(self.layout, folder)).as_posix()
        settings = vars(self) | {"layout": layout, "mapping": dict(self.mapping)}
        return tomli_w.dumps({name: value for name, value in settings.items() if value})

    def over(self, saved: Self) -> Self:
        """These options, with the saved ones wherever these say nothing."""
        said = {name: value for name, value in vars(self).items() if value}
        if self.query or self.table:
            said |= {"query": self.query, "table": self.table}
        said["mapping"] = {**saved.mapping, **self.mapping}
        return dataclasses.replace(saved, **said)


def _is_time_zone(name: str) -> bool:
    try:
        pl.Series([0]).cast(pl.Datetime).dt.replace_time_zone(name)
    except pl.exceptions.PolarsError:
        return False
    return True


DEFAULTS = ReadOptions()
