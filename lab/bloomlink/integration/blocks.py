"""Which pairs the paper's algorithms compare, cut into tiles that fit the cache."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink.evaluation.pairs import pairs_among
from bloomlink.integration.attributes import Attribute
from bloomlink_common.arrays import Flags, Indexes
from bloomlink_linker.records.pairs import Pairs

_TILE_ROWS = 128
_TILE_COLUMNS = 1024


@dataclass(frozen=True)
class Block:
    """Records to compare with each other, except two that an earlier run has compared."""

    members: Indexes
    settled: int
    """How many of the members, at the front, come from the earlier run."""

    @classmethod
    def of(cls, members: Indexes, earlier: Flags) -> "Block":
        old = earlier[members]
        return cls(np.concatenate([members[old], members[~old]]), int(old.sum()))

    @property
    def pair_count(self) -> int:
        return pairs_among(len(self.members)) - pairs_among(self.settled)

    def tiles(self) -> Iterator[Pairs]:
        """Every pair. On the diagonal some come twice, and a record meets itself."""
        for top in range(self.settled, len(self.members), _TILE_ROWS):
            reach = self.members[: top + _TILE_ROWS]
            for start in range(0, len(reach), _TILE_COLUMNS):
                yield Pairs.grid(reach[top:], reach[start : start + _TILE_COLUMNS])


def mer_blocks(family: Attribute, records: Indexes, mer: int) -> list[Indexes]:
    """TPA's blocks of two records or more. A shorter name, or none, is its own block."""
    name = pl.col("name")
    starts = (name.str.len_bytes().cast(pl.Int32) - mer).clip(lower_bound=0) + 1
    blocks = (
        pl.DataFrame(
            {"record": records, "name": family.values.column.gather(family.codes[records])}
        )
        .with_columns(start=pl.int_ranges(0, starts))
        .explode("start")
        .group_by(name.str.slice("start", mer), maintain_order=True)
        .agg(pl.col("record").unique(maintain_order=True))
        .filter(pl.col("record").list.len() > 1)
    )
    return [members.to_numpy() for members in blocks["record"]]
