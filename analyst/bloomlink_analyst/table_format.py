"""The kinds of file that the analyst's tables can be."""

from enum import StrEnum


class TableFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
