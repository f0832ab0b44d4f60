"""From a chunk of one table to a study's fields."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading.cleaner import Cleaner, Conventions
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions.swapped_names import SwappedNames
from bloomlink_owner.reading.other_values import has_other_values, other_values
from bloomlink_owner.reading.variants import People, people_of_rows, people_of_spellings


@dataclass(frozen=True)
class Cleaning:
    roles: Roles
    conventions: Conventions
    names: Names
    suppliers: Mapping[str, str | None]
    """For each field, the table's own that stands for it."""
    kinds: Mapping[str, Kind]
    swapped: SwappedNames | None = None

    def __call__(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Each row's current values."""
        return self._current(Cleaner(chunk, self.roles, self.conventions, self.names))

    def people(self, chunk: pl.DataFrame) -> People:
        """Those of a chunk of rows, or of a numbered table's spellings."""
        cleaner = Cleaner(chunk, self.roles, self.conventions, self.names)
        current, others = self._current(cleaner), self._others(cleaner)
        if "person" not in chunk.columns:
            return people_of_rows(current, others)
        person, rows = (chunk[name].to_numpy() for name in ("person", "rows"))
        return people_of_spellings(current, others, person, rows, self.kinds)

    def _current(self, cleaner: Cleaner) -> pl.DataFrame:
        rows = pl.DataFrame({name: cleaner.field(own) for name, own in self.suppliers.items()})
        return self.swapped.put_back(rows) if self.swapped else rows

    def _others(self, cleaner: Cleaner) -> list[pl.DataFrame]:
        if not has_other_values(self.roles, self.conventions):
            return []
        return [
            frame.select(
                **{name: own for name, own in self.suppliers.items() if own in frame.columns}
            )
            for frame in other_values(
                cleaner, [*dict.fromkeys(filter(None, self.suppliers.values()))]
            )
        ]
