"""Several tables, cleaned alike and put end to end."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink_common import limits
from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import Table


@dataclass(frozen=True)
class Sources:
    ids: dict[str, pl.Series]
    """Each party's row IDs, in the order of the rows."""
    cleaned: pl.DataFrame
    kinds: dict[str, Kind]

    @property
    def party(self) -> Bytes:
        sizes = [len(ids) for ids in self.ids.values()]
        return np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)


def gathered(tables: Mapping[str, Table]) -> Sources:
    if not 1 <= len(tables) <= limits.MAX_PARTIES:
        raise BloomlinkError(f"Give 1 to {limits.MAX_PARTIES} files.")
    held = Counter(field for table in tables.values() for field in table.fields)
    kinds = list(Kind)
    fields = sorted(held, key=lambda field: (kinds.index(field.kind), field.name))
    for table in tables.values():
        if not any(held[field] >= min(2, len(tables)) for field in table.fields):
            raise BloomlinkError(
                f"{table.source.name} has no identifying field"
                f"{' in common with another file' if table.fields else ''}. "
                "Name its columns with --map COLUMN=MEANING."
            )
    names = Names.WHOLE if any(table.whole_name for table in tables.values()) else Names.SPLIT
    ids, frames = {}, []
    with progress.bar("Reading", len(tables)) as advance:
        for party, table in tables.items():
            ids[party] = table.ids()
            frames.append(table.cleaned(fields, names))
            advance(1)
    cleaned = pl.concat(frames)
    filled = {field.name: field.kind for field in fields if cleaned[field.name].count()}
    if not filled:
        raise BloomlinkError(
            "Every identifying column is empty. Check the files with `owner check`."
        )
    return Sources(ids, cleaned.select(*filled), filled)
