"""The cleaned values of all files, each distinct value and each distinct record held once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import jellyfish
import numpy as np
import polars as pl
from nicknames import NickNamer
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_common.vocabulary import Form, Kind
from bloomlink_linker.clustering import Dendrogram
from bloomlink_owner.cleaning.forms import in_form

Strings = NDArray[np.object_]

MISSING = 0
NAMES = ("given", "family")
TRUNCATED_LETTERS = 5


@dataclass(frozen=True)
class Attribute:
    """One field of every record. Each array of strings lines up with `values`."""

    name: str
    kind: Kind
    values: pl.Series
    """The distinct values in order, after an empty one that stands for a gap."""
    codes: Indexes
    """Shape (records,): indexes into `values`."""
    _form_codes: dict[Form, Indexes] = field(default_factory=dict)

    def in_form(self, form: Form) -> pl.Series:
        values = self.values.replace("", None).to_frame("value")
        return values.select(in_form(pl.col("value"), form)).to_series().fill_null("")

    def form_codes(self, form: Form) -> Indexes:
        """For each value, a number for its form, or MISSING."""
        if form not in self._form_codes:
            self._form_codes[form] = _coded(self.in_form(form))[1]
        return self._form_codes[form]

    def are_nicknames(self, left: Indexes, right: Indexes) -> Flags:
        """Whether one of two values is short for the other."""
        return np.isin(left.astype(np.int64) * len(self.values) + right, self._nicknames)

    @cached_property
    def _nicknames(self) -> Integers:
        table = NickNamer().nickname_lookup
        pairs = pl.DataFrame({"name": list(table), "short": [list(own) for own in table.values()]})
        codes = pairs.explode("short").cast(pl.Enum(self.values), strict=False).drop_nulls()
        name, short = (column.to_physical().to_numpy().astype(np.int64) for column in codes)
        return np.append(name * len(self.values) + short, short * len(self.values) + name)

    @cached_property
    def sound_codes(self) -> Indexes:
        return _coded(pl.Series(self.sounds, dtype=pl.String))[1]

    @cached_property
    def present(self) -> Flags:
        return np.not_equal(self.codes, MISSING)

    @cached_property
    def lengths(self) -> Indexes:
        """Shape (records,)."""
        return self.value_lengths[self.codes]

    @cached_property
    def value_lengths(self) -> Indexes:
        return self.values.str.len_bytes().to_numpy().astype(np.int32)

    @cached_property
    def spellings(self) -> Strings:
        return self.values.to_numpy()

    @cached_property
    def roots(self) -> Strings:
        return self.in_form(Form.ROOT).to_numpy()

    @cached_property
    def truncated(self) -> Strings:
        return self.values.str.head(TRUNCATED_LETTERS).to_numpy()

    @cached_property
    def sounds(self) -> Strings:
        """Metaphone codes. A value with no sound, such as a number, stands for itself."""
        return np.array([jellyfish.metaphone(value) or value for value in self.values], object)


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


def pooled(cleaned: pl.DataFrame, kinds: dict[str, Kind]) -> Pool:
    groups = [[name for name in NAMES if name in kinds]]
    groups += [[name] for name in kinds if name not in NAMES]
    found = {}
    for group in filter(None, groups):
        values, joined = _coded(pl.concat([cleaned[name] for name in group]))
        for name, own in zip(group, np.split(joined, len(group)), strict=True):
            found[name] = Attribute(name, kinds[name], values, own)
    first_row, record = _distinct_rows([found[name] for name in kinds])
    attributes = {name: replace(found[name], codes=found[name].codes[first_row]) for name in kinds}
    return Pool(attributes, record, first_row)


def _distinct_rows(attributes: list[Attribute]) -> tuple[Indexes, Indexes]:
    joint = np.zeros(len(attributes[0].codes), np.int64)
    for attribute in attributes:
        if int(joint.max()) * len(attribute.values) >> 62:
            joint = np.unique(joint, return_inverse=True)[1]
        joint = joint * len(attribute.values) + attribute.codes
    _, first_row, record = np.unique(joint, return_index=True, return_inverse=True)
    return first_row.astype(np.int32), record.astype(np.int32)


def _coded(column: pl.Series) -> tuple[pl.Series, Indexes]:
    """The distinct values in order, the empty one first, and where each of the column's is."""
    filled = column.fill_null("")
    values = filled.unique().extend_constant("", 1).unique().sort()
    return values, filled.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int32)
