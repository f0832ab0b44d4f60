"""What a user can say about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.cleaning.dates import ORDERS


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

    def __post_init__(self) -> None:
        if self.date_order not in (None, *ORDERS):
            raise BloomlinkError(
                "--date-order takes dmy (day first), mdy (month first) or ymd (year first)."
            )


DEFAULTS = ReadOptions()
