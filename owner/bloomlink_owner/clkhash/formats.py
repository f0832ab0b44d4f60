"""A clkhash feature's format: which cells it accepts, and the text that each stands for.

`text` raises ValueError for a cell that clkhash would refuse.
"""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Part(BaseModel):
    """Any part of a schema."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class TextFormat(Part):
    type: Literal["string"]
    encoding: Literal["ascii", "utf-8", "utf-16", "utf-32"] = "utf-8"
    pattern: re.Pattern[str] | None = None
    case: Literal["upper", "lower", "mixed"] = "mixed"
    min_length: int = 0
    max_length: int | None = None

    def text(self, cell: str) -> str:
        cased = {"upper": cell.upper(), "lower": cell.lower(), "mixed": cell}[self.case]
        _require(cell == cased and _within(len(cell), self.min_length, self.max_length))
        _require(self.pattern is None or bool(self.pattern.fullmatch(cell)))
        return cell


class IntegerFormat(Part):
    type: Literal["integer"]
    minimum: int | None = None
    maximum: int | None = None

    def text(self, cell: str) -> str:
        _require(_within(int(cell), self.minimum, self.maximum))
        return str(int(cell))


class DateFormat(Part):
    type: Literal["date"]
    format: str

    def text(self, cell: str) -> str:
        return datetime.strptime(cell, self.format).strftime("%Y%m%d")


class EnumFormat(Part):
    type: Literal["enum"]
    values: frozenset[str]

    def text(self, cell: str) -> str:
        _require(cell in self.values)
        return cell


Format = Annotated[
    TextFormat | IntegerFormat | DateFormat | EnumFormat, Field(discriminator="type")
]


def _within(number: int, low: int | None, high: int | None) -> bool:
    return (low is None or low <= number) and (high is None or number <= high)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
