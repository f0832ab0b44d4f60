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
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.drafting.resolution import agreed_coarse_fields, coarse_fields
from bloomlink_owner.reading import Table

_SAMPLE_ROWS = 15_000


@dataclass(frozen=True)
class Sources:
    ids: dict[str, pl.Series]
    """Each party's row IDs, in the order of the rows."""
    cleaned: pl.DataFrame
    kinds: dict[str, Kind]
    coarse: tuple[Field, ...] = ()

    @property
    def party(self) -> Bytes:
        sizes = [len(ids) for ids in self.ids.values()]
        return np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)


def gathered(tables: Mapping[str, Table], *, coarse: bool = False) -> Sources:
    """With `coarse`, a party's years or initials become fields of their own."""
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
    if coarse:
        fields += agreed_coarse_fields([_with_coarse(frame, fields) for frame in frames])
    cleaned = with_coarse_fields(pl.concat(frames), fields)
    filled = {field.name: field.kind for field in fields if cleaned[field.name].count()}
    if not filled:
        raise BloomlinkError(
            "Every identifying column is empty. Check the files with `owner check`."
        )
    return Sources(ids, cleaned.select(*filled), filled, tuple(f for f in fields if f.coarse))


def _with_coarse(frame: pl.DataFrame, fields: list[Field]) -> list[Field]:
    """The fields that one party has, and the coarse ones that its values call for."""
    some = frame.gather_every(1 + len(frame) // _SAMPLE_ROWS).unique(maintain_order=True)
    own = [field for field in fields if some[field.name].count()]
    return own + [coarse for field in own for coarse, _ in coarse_fields(field, some[field.name])]
