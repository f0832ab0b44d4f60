"""Several tables, cleaned alike and put end to end."""

import dataclasses
from collections import Counter
from collections.abc import Mapping

import numpy as np
import polars as pl

from bloomlink.integration.cleaned import Cleaned
from bloomlink.rehearsal.protocol import person_of_rows
from bloomlink_common import limits
from bloomlink_common.arrays import Bytes, Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.study.schema import Field, Names
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.records.parties import no_variants
from bloomlink_owner.drafting.resolution import agreed_coarse_fields, coarse_fields
from bloomlink_owner.reading import Table

_SAMPLE_ROWS = 15_000


@dataclasses.dataclass(frozen=True)
class Sources:
    ids: dict[str, pl.Series]
    """Each party's row IDs, in the order of the rows."""
    cleaned: Cleaned
    kinds: dict[str, Kind]
    coarse: tuple[Field, ...] = ()
    person: Indexes | None = None
    """Each row's place in `cleaned`, where that holds people and not rows."""
    variants: Indexes = dataclasses.field(default_factory=no_variants)
    """The last of `cleaned` are further records of these people."""

    @property
    def party(self) -> Bytes:
        """Of each row, or of each person."""
        sizes = [len(ids) for ids in self.ids.values()]
        party = np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)
        if self.person is not None:
            party[self.person] = party.copy()
        return party[: len(self.cleaned) - len(self.variants)]


def gathered(tables: Mapping[str, Table], *, learned: bool = False) -> Sources:
    """The `learned` method takes people with their variants, and years or initials as fields."""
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
    parts: list[Cleaned] = []
    ids, further, variants = {}, [], [no_variants()]
    with progress.bar("Reading", len(tables)) as advance:
        for party, table in tables.items():
            ids[party] = table.ids()
            if learned:
                people, start = table.records(fields, names), sum(map(len, parts))
                parts.append(Cleaned.joined(map(Cleaned.of, people.usual())))
                frame, person = people.variants()
                further.append(Cleaned.of(frame))
                variants.append(person + start)
            else:
                parts.append(Cleaned.of(table.cleaned(fields, names)))
            advance(1)
    if learned:
        fields += agreed_coarse_fields([_with_coarse(part, fields) for part in parts])
    cleaned = Cleaned.joined([*parts, *further]).with_coarse(fields)
    if not cleaned.columns:
        raise BloomlinkError(
            "Every identifying column is empty. Check the files with `owner check`."
        )
    return Sources(
        ids,
        cleaned,
        {field.name: field.kind for field in fields if field.name in cleaned.columns},
        tuple(field for field in fields if field.coarse),
        person_of_rows(tables.values()) if learned else None,
        np.concatenate(variants),
    )


def _with_coarse(cleaned: Cleaned, fields: list[Field]) -> list[Field]:
    """The fields that one party has, and the coarse ones that its values call for."""
    some = cleaned.frame(slice(0, None, 1 + len(cleaned) // _SAMPLE_ROWS)).unique(
        maintain_order=True
    )
    own = [field for field in fields if some[field.name].count()]
    return own + [coarse for field in own for coarse, _ in coarse_fields(field, some[field.name])]
