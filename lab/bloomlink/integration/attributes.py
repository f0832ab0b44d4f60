"""The cleaned values of all files, with each distinct record held once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from bloomlink.integration.values import MISSING, Values, coded
from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.clustering import Dendrogram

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


def pooled(cleaned: pl.DataFrame, kinds: dict[str, Kind], coarse: tuple[Field, ...] = ()) -> Pool:
    fields = {name: Field(name=name, kind=kind) for name, kind in kinds.items()}
    fields |= {field.name: field for field in coarse}
    groups = [[name for name in NAMES if name in kinds]]
    groups += [[name] for name in kinds if name not in NAMES]
    found = {}
    for group in filter(None, groups):
        values, joined = coded(pl.concat([cleaned[name] for name in group]))
        for name, own in zip(group, np.split(joined, len(group)), strict=True):
            found[name] = Attribute(fields[name], values, own)
    first_row, record = _distinct_rows([found[name] for name in kinds])
    attributes = {name: replace(found[name], codes=found[name].codes[first_row]) for name in kinds}
    return Pool(attributes, record, first_row)


def _distinct_rows(attributes: list[Attribute]) -> tuple[Indexes, Indexes]:
    joint = np.zeros(len(attributes[0].codes), np.int64)
    for attribute in attributes:
        if int(joint.max()) * len(attribute.values) >> 62:
            joint = np.unique(joint, return_inverse=True)[1]
        joint = joint * len(attribute.values) + attribute.codes
    distinct, record = np.unique(joint, return_inverse=True)
    first_row = np.full(len(distinct), len(joint), np.int32)
    np.minimum.at(first_row, record, np.arange(len(joint), dtype=np.int32))
    return first_row, record.astype(np.int32)
