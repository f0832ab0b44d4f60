"""Links between people across parties, so that a patient with 500 rows counts once.

A person at a party is a (party, entity). Two of them, at different parties, are linked if any
cluster holds a row of each. The link is right if they are one entity.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink.evaluation.pairs import Labels, numbered, share
from bloomlink_common.arrays import Flags


@dataclass(frozen=True)
class PersonLinks:
    right: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float:
        return share(self.right, self.right + self.wrong)

    @property
    def recall(self) -> float:
        return share(self.right, self.right + self.missed)

    @property
    def f1(self) -> float:
        return share(2 * self.right, 2 * self.right + self.wrong + self.missed)

    def figures(self) -> dict[str, float]:
        names = ("precision", "recall", "f1", "right", "wrong", "missed")
        return {name: getattr(self, name) for name in names}


def person_links(
    labels: Labels, entities: Labels, parties: Labels, group: Flags | None = None
) -> PersonLinks:
    """With `group`, which flags its members' rows, only links that touch a member count."""
    rows = pl.DataFrame(
        {"cluster": numbered(labels), "entity": numbered(entities), "party": numbered(parties)}
    )
    cells = rows.with_columns(member=np.ones(len(rows), bool) if group is None else group).unique()
    members = cells.filter("member")
    right = len(_pairs(members, "cluster", "entity"))
    due = _pairs_across(members.unique(["entity", "party"]), "entity")
    made = _links(cells) - _links(cells.filter(~pl.col("member")))
    return PersonLinks(right, made - right, due - right)


def _links(cells: pl.DataFrame) -> int:
    """The linked pairs. Only people split among clusters can be linked twice, so only their pairs
    are listed, and the rest are counted: one huge cluster stays cheap."""
    split = cells.filter(pl.len().over("party", "entity") > 1)
    twice = _pairs_across(split, "cluster") - len(_pairs(split, "cluster"))
    return _pairs_across(cells, "cluster") - twice


def _pairs(cells: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """The distinct pairs of people at different parties that agree on the keys."""
    pairs = cells.lazy().join(cells.lazy(), on=keys, coalesce=False)
    across = pairs.filter(pl.col("party") < pl.col("party_right"))
    return across.select("party", "entity", "party_right", "entity_right").unique().collect()


def _pairs_across(cells: pl.DataFrame, key: str) -> int:
    """How many pairs of rows agree on the key and differ in party."""
    pairs = pl.col("len").cast(pl.Int64).pow(2).sum()
    together, within = (cells.group_by(*by).len().select(pairs) for by in ([key], [key, "party"]))
    return int(together.item() - within.item()) // 2
