"""The truth file: which entity each party's row describes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bloomlink.evaluation.pairs import numbered
from bloomlink_common.arrays import Flags, Integers
from bloomlink_common.errors import BloomlinkError

COLUMNS = ("party", "id", "entity")
GROUP = "group"
"""An optional column. A person belongs to each group that any of their rows names."""


def read_columns(
    path: Path, columns: tuple[str, ...], optional: tuple[str, ...] = ()
) -> pl.DataFrame:
    """These columns of a CSV file, as text, with no gaps. Optional ones may be absent or empty."""
    remedy = f"Give a CSV file with the columns {','.join(columns)}."
    try:
        with path.open("rb") as file:
            table = pl.read_csv(file, infer_schema=False, columns=None if optional else columns)
        required = table.select(columns)
    except pl.exceptions.ColumnNotFoundError:
        raise BloomlinkError(f"{path} lacks a column. {remedy}") from None
    except pl.exceptions.PolarsError:
        raise BloomlinkError(f"{path} is empty, or is not CSV in UTF-8. {remedy}") from None
    for column in required:
        if column.null_count():
            row = column.is_null().arg_true()[0] + 1
            raise BloomlinkError(f"Row {row:,} of {path} has no {column.name}. Fill it in.")
    return required.with_columns(table[name] for name in optional if name in table)


@dataclass(frozen=True)
class Truth:
    table: pl.DataFrame
    """The columns party, id and entity, and perhaps group."""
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

    def groups(self, entities: pl.Series) -> dict[str, Flags]:
        """For each group, by name, which of these entities belong to it."""
        if GROUP not in self.table:
            return {}
        marks = self.table.select(pl.col(GROUP, "entity").cast(pl.String))
        members = marks.filter(pl.col(GROUP) != "").group_by(GROUP).agg("entity").sort(GROUP)
        text = entities.cast(pl.String)
        return {
            name: text.is_in(own.implode()).fill_null(False).to_numpy()
            for name, own in zip(members[GROUP], members["entity"], strict=True)
        }


def read_truth(source: Path | str | pl.DataFrame) -> Truth:
    if isinstance(source, pl.DataFrame):
        if not set(COLUMNS) <= set(source.columns):
            raise BloomlinkError(f"The truth needs the columns {','.join(COLUMNS)}.")
        return Truth(source.select(name for name in (*COLUMNS, GROUP) if name in source))
    return Truth(read_columns(Path(source), COLUMNS, (GROUP,)), str(source))
