"""The truth file: which entity each party's row describes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bloomlink.evaluation.pairs import numbered
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError

COLUMNS = ("party", "id", "entity")


def read_columns(path: Path, columns: tuple[str, ...]) -> pl.DataFrame:
    """These columns of a CSV file, as text, with no gaps."""
    remedy = f"Give a CSV file with the columns {','.join(columns)}."
    try:
        with path.open("rb") as file:
            table = pl.read_csv(file, infer_schema=False, columns=list(columns))
    except pl.exceptions.ColumnNotFoundError:
        raise BloomlinkError(f"{path} lacks a column. {remedy}") from None
    except pl.exceptions.PolarsError:
        raise BloomlinkError(f"{path} is empty, or is not CSV in UTF-8. {remedy}") from None
    for column in table:
        if column.null_count():
            row = column.is_null().arg_true()[0] + 1
            raise BloomlinkError(f"Row {row:,} of {path} has no {column.name}. Fill it in.")
    return table.select(columns)


@dataclass(frozen=True)
class Truth:
    table: pl.DataFrame
    """The columns party, id and entity."""
    source: str = "the truth"

    def labels(self, party: str, ids: pl.Series) -> pl.Series:
        """The entity of each of a party's rows, as the truth writes it."""
        own = self.table.filter(pl.col("party") == party).select(
            pl.col("id").cast(pl.String), "entity"
        )
        if own.is_empty() and len(ids):
            raise BloomlinkError(
                f"There is no party {party} in {self.source}. "
                "A party's name is its file's name without the ending."
            )
        if own["id"].n_unique() < len(own):
            raise BloomlinkError(
                f"A row of party {party} is listed twice in {self.source}. List each row once."
            )
        rows = ids.cast(pl.String).to_frame("id")
        entity = rows.join(own, on="id", how="left", maintain_order="left")["entity"]
        if entity.null_count():
            raise BloomlinkError(
                f"Row {entity.is_null().arg_true()[0] + 1:,} of party {party} is not in "
                f"{self.source} ({entity.null_count():,} such rows). Give every row an entity."
            )
        return entity

    def entities(self, ids: Mapping[str, pl.Series]) -> Integers:
        """A number for the entity of each row of these parties, one party after another."""
        return numbered(pl.concat(self.labels(party, own) for party, own in ids.items()))


def read_truth(source: Path | str | pl.DataFrame) -> Truth:
    if isinstance(source, pl.DataFrame):
        if not set(COLUMNS) <= set(source.columns):
            raise BloomlinkError(f"The truth needs the columns {','.join(COLUMNS)}.")
        return Truth(source.select(COLUMNS))
    return Truth(read_columns(Path(source), COLUMNS), str(source))
