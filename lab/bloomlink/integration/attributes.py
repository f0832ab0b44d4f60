"""The cleaned values of all files, with each distinct record held once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bloomlink.integration.cleaned import Cleaned, Column
from bloomlink.integration.values import MISSING, Values, coded
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.records.parties import no_variants

NAMES = ("given", "family")


@dataclass(frozen=True)
class Attribute:
    """One field of every record."""

    field: Field
    values: Values
    codes: Indexes
    """Shape (records,): indexes into `values`."""

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def kind(self) -> Kind:
        return self.field.kind

    @cached_property
    def present(self) -> Flags:
        return np.not_equal(self.codes, MISSING)

    @cached_property
    def counts(self) -> Integers:
        """For each value, the records that have it."""
        counts = np.bincount(self.codes, minlength=len(self.values))
        counts[MISSING] = 0
        return counts

    @cached_property
    def lengths(self) -> Indexes:
        return self.values.lengths[self.codes]


@dataclass(frozen=True)
class Pool:
    """The rows of all files. Rows that are equal in every attribute are one record."""

    attributes: dict[str, Attribute]
    record: Indexes
    """Shape (rows,): each row's record. Records are in the order of their values."""
    first_row: Indexes
    """Shape (records,)."""
    variants: Indexes
    """The record of each variant. In an attribute's codes, the variants follow the records."""

    @property
    def count(self) -> int:
        return len(self.first_row)

    @property
    def names(self) -> tuple[Attribute, Attribute] | None:
        """The given and family names, which share their values so that they can be crossed."""
        if self.attributes.keys() >= set(NAMES):
            return self.attributes["given"], self.attributes["family"]
        return None

    def over_rows(self, tree: Dendrogram, copies: Floats) -> Dendrogram:
        """A dendrogram of records as one of rows.

        `copies` is, for each record, the height at which its equal rows join: never, if -inf.
        """
        first = self.first_row[self.record]
        repeats = np.flatnonzero(first != np.arange(len(first))).astype(np.int32)
        left = np.concatenate([first[repeats], self.first_row[tree.left]])
        right = np.concatenate([repeats, self.first_row[tree.right]])
        height = np.concatenate([copies[self.record[repeats]], tree.height])
        order = np.argsort(-height, kind="stable")[: np.isfinite(height).sum()]
        return Dendrogram(len(first), left[order], right[order], height[order])


def pooled(
    cleaned: Cleaned,
    kinds: dict[str, Kind],
    coarse: tuple[Field, ...] = (),
    variants: Indexes | None = None,
) -> Pool:
    """The last of `cleaned` may be `variants`, each of the earlier row that it names."""
    fields = {name: Field(name=name, kind=kind) for name, kind in kinds.items()}
    fields |= {field.name: field for field in coarse}
    groups = [[name for name in NAMES if name in kinds]]
    groups += [[name] for name in kinds if name not in NAMES]
    found = {}
    for group in filter(None, groups):
        column = Column.joined([cleaned.columns[name] for name in group])
        values, codes = coded(column.cells)
        for name, own in zip(group, np.split(codes.take(column.places), len(group)), strict=True):
            found[name] = Attribute(fields[name], values, own)
    variants = no_variants() if variants is None else variants
    rows, sizes = len(cleaned) - len(variants), [len(found[name].values) for name in kinds]
    first_row, record = _distinct_rows([found[name].codes[:rows] for name in kinds], sizes)
    of = record[variants]
    further = [of, *(found[name].codes[rows:] for name in kinds)]
    kept = _distinct_rows(further, [len(first_row), *sizes])[0]
    if found.keys() >= set(NAMES):
        # A variant that only moves a lone name adds nothing here, where names are also crossed.
        given, family = (found[name].codes for name in NAMES)
        moved = (given[rows + kept] == family[variants[kept]]) & (family[rows + kept] == MISSING)
        kept = kept[~moved]
    kept = kept[
        np.arange(len(kept)) - np.searchsorted(of[kept], of[kept]) < limits.MAX_VARIANTS - 1
    ]
    used = np.append(first_row, rows + kept)
    attributes = {name: replace(found[name], codes=found[name].codes.take(used)) for name in kinds}
    return Pool(attributes, record, first_row, of[kept])


def _distinct_rows(columns: list[Indexes], sizes: list[int]) -> tuple[Indexes, Indexes]:
    """The first row of each distinct combination of codes, in their order, and each row's."""
    joint = np.zeros(len(columns[0]), np.int64)
    for codes, size in zip(columns, sizes, strict=True):
        if int(joint.max(initial=0)) * size >> 62:
            joint = np.unique(joint, return_inverse=True)[1]
        joint *= size
        joint += codes
    distinct, record = np.unique(joint, return_inverse=True)
    first_row = np.full(len(distinct), len(joint), np.int32)
    np.minimum.at(first_row, record, np.arange(len(joint), dtype=np.int32))
    return first_row, record.astype(np.int32)
