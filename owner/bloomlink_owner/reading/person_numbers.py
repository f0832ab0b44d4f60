"""A table's rows, grouped into people by the party's own number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes

_FEWEST_MERGED = 1 << 19
_SPELLINGS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Numbered:
    """People count from 0 in the order of their first rows. A row with no number is a person.

    A spelling is a distinct combination of a number and identifying cells. Only those are held, so
    memory follows the people and not the rows.
    """

    spellings: pl.DataFrame
    """Person by person: the cells, `number`, `person`, a `digest` of them, and how many `rows`."""
    spelling: Indexes
    """Each row's."""

    @classmethod
    def of(
        cls,
        chunks: Iterable[pl.DataFrame],
        columns: Sequence[str],
        numbers: Callable[[pl.DataFrame], pl.Series],
    ) -> Self:
        held, waiting, digests, start = pl.DataFrame(), [], [], 0
        for chunk in chunks:
            rows = chunk.select(*columns, number=numbers(chunk)).with_row_index("row", start)
            alone = pl.col("row") * pl.col("number").is_null()
            who = pl.struct("number", alone).hash()
            rows = rows.with_columns(
                person=who, digest=pl.struct(*columns, who.alias("who")).hash()
            )
            digests.append(rows["digest"])
            waiting.append(rows)
            start += chunk.height
            if sum(map(len, waiting)) > _FEWEST_MERGED:
                held, waiting = _merged(held, waiting), []
        first = pl.col("row").min().over("person")
        held = _merged(held, waiting).with_columns(person=first.rank("dense").cast(pl.Int32) - 1)
        held = held.drop("row").sort("person")
        places = pl.int_range(len(held), dtype=pl.Int32, eager=True)
        spelling = pl.concat(digests).replace_strict(held["digest"], places).to_numpy()
        return cls(held.with_columns(rows=np.bincount(spelling)), spelling)

    def __len__(self) -> int:
        return int(self.spellings["person"][-1]) + 1

    @property
    def person(self) -> Indexes:
        """Each row's."""
        person: Indexes = self.spellings["person"].to_numpy()[self.spelling]
        return person

    def by_row(self) -> pl.DataFrame:
        """Each row's `number`, and the `digest` of its spelling."""
        return self.spellings.select("number", "digest")[self.spelling]

    def chunks(self) -> Iterator[pl.DataFrame]:
        """The spellings, a number of whole people at a time."""
        person = self.spellings["person"].to_numpy()
        starts = np.unique(np.searchsorted(person, person[::_SPELLINGS_AT_ONCE])).tolist()
        return (self.spellings[start:stop] for start, stop in pairwise([*starts, len(person)]))

    def drawn(self, people: int) -> pl.DataFrame:
        """The spellings of so many people, chosen by their numbers and not by their places."""
        lot = pl.coalesce(
            pl.when(pl.col("number").is_not_null()).then(pl.col("number").hash()), "digest"
        )
        return self.spellings.filter(lot <= lot.unique().bottom_k(people).max())


def _merged(held: pl.DataFrame, waiting: list[pl.DataFrame]) -> pl.DataFrame:
    if not waiting:
        return held
    new = pl.concat(waiting).filter(pl.col("digest").is_first_distinct())
    if held.width:
        new = new.join(held, on="digest", how="anti", maintain_order="left")
    # Appending nothing copies the text, which would otherwise keep whole blocks alive.
    return pl.concat([held, new.with_columns(pl.col(pl.String) + "")], how="diagonal")
