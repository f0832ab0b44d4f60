"""The Orrico paper's measures of an index: which pairs it chose to compare."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink.evaluation.pairs import Labels, numbered, pairs_among, pairs_within, share
from bloomlink_common.arrays import Indexes, Integers
from bloomlink_linker.linkage.outcome import Compared


@dataclass(frozen=True)
class Blocking:
    compared: int
    true_compared: int
    true_pairs: int
    all_pairs: int

    @property
    def pairs_completeness(self) -> float:
        return share(self.true_compared, self.true_pairs)

    @property
    def pairs_quality(self) -> float:
        return share(self.true_compared, self.compared)

    @property
    def reduction_ratio(self) -> float:
        return 1 - share(self.compared, self.all_pairs)


def pair_totals(entities: Integers, parties: Labels | None) -> tuple[int, int]:
    """The true pairs and all pairs. Given each row's party, only pairs across parties count."""
    true, every = pairs_within(np.bincount(entities)), pairs_among(len(entities))
    if parties is None:
        return true, every
    party = numbered(parties)
    at_home = np.bincount(numbered(party * len(entities) + entities))
    return true - pairs_within(at_home), every - pairs_within(np.bincount(party))


def blocking(
    left: Indexes | Integers,
    right: Indexes | Integers,
    entities: Labels,
    parties: Labels | None = None,
) -> Blocking:
    """Judge the compared pairs of rows, each listed once. Pass `parties` if they all cross."""
    entity = numbered(entities)
    hits = int(np.count_nonzero(entity[left] == entity[right]))
    return Blocking(len(left), hits, *pair_totals(entity, parties))


def judge_candidates(compared: Compared, entities: Labels) -> Blocking:
    """The same for a run's candidates, in which a node stands for a record and its copies."""
    entity, pairs = numbered(entities), compared.pairs
    rows = pl.DataFrame({"node": compared.node, "entity": entity}).filter(pl.col("node") >= 0)
    cells = rows.group_by("node", "entity").agg(rows=pl.len().cast(pl.Int64))
    true = (
        pl.DataFrame({"node": pairs.left, "other": pairs.right})
        .join(cells, on="node")
        .join(cells, left_on=["other", "entity"], right_on=["node", "entity"])
        .select((pl.col("rows") * pl.col("rows_right")).sum())
        .item()
    )
    sizes = np.bincount(rows["node"].to_numpy(), minlength=len(entity))
    return Blocking(
        int(sizes[pairs.left] @ sizes[pairs.right]) + pairs_within(sizes),
        true + pairs_within(cells["rows"].to_numpy()),
        *pair_totals(entity, None),
    )
