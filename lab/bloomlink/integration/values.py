"""The distinct values of a column, and their other forms, each worked out once."""

from functools import cached_property

import jellyfish
import numpy as np
import polars as pl
from nicknames import NickNamer
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Indexes
from bloomlink_common.study.vocabulary import Form
from bloomlink_linker.search.pairs import PackedPairs, among, pack, union
from bloomlink_owner.cleaning.distinct import distinct
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.schemes.text import Text

Strings = NDArray[np.object_]

MISSING = 0
TRUNCATED_LETTERS = 5
_MOST_SORTED = 400_000
"""More values, such as whole street lines, go in the order of a hash, which is quicker to find."""


class Values:
    """In order, after an empty one that stands for a gap. A value's place is its code."""

    def __init__(self, column: pl.Series) -> None:
        self.column = column
        self._form_codes: dict[Form, Indexes] = {}
        self._sound_hashes = np.zeros(len(column), np.int64)

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def spellings(self) -> Strings:
        return self.column.to_numpy()

    @cached_property
    def text(self) -> Text:
        return Text.of(self.column)

    @cached_property
    def lengths(self) -> Indexes:
        return self.column.str.len_bytes().to_numpy().astype(np.int32)

    @cached_property
    def roots(self) -> Strings:
        return self._in_form(Form.ROOT).fill_null("").to_numpy()

    @cached_property
    def truncated(self) -> Strings:
        return self.column.str.head(TRUNCATED_LETTERS).to_numpy()

    @cached_property
    def sounds(self) -> Strings:
        return np.array(list(map(_sound, self.spellings)), object)

    def sound_alike(self, left: Indexes, right: Indexes) -> Flags:
        """As `sounds` would show, but it works out only those that are asked about."""
        asked = np.append(left, right)
        new = np.unique(asked[self._sound_hashes[asked] == 0])
        self._sound_hashes[new] = [
            hash(_sound(value)) for value in self.column.gather(new).to_list()
        ]
        return np.equal(self._sound_hashes[left], self._sound_hashes[right])

    def form_codes(self, form: Form) -> Indexes:
        """For each value, a number for its form, or MISSING."""
        if form is Form.WHOLE:
            return np.arange(len(self), dtype=np.int32)
        if form not in self._form_codes:
            self._form_codes[form] = coded(self._in_form(form))[1]
        return self._form_codes[form]

    def are_nicknames(self, left: Indexes, right: Indexes) -> Flags:
        """Whether one of two values is short for the other."""
        short = np.zeros(len(left), np.bool_)
        pairs, listed = self._nicknames
        at = np.flatnonzero(listed.take(left) & listed.take(right))
        short[at] = among(pack(left[at], right[at]), pairs)
        return short

    @cached_property
    def _nicknames(self) -> tuple[PackedPairs, Flags]:
        """The pairs of values, and which values are in one."""
        table = NickNamer().nickname_lookup
        pairs = pl.DataFrame({"name": list(table), "short": [list(own) for own in table.values()]})
        pairs = pairs.explode("short")
        listed = self.column.is_in(pl.concat(pairs.get_columns()).implode())
        codes = pairs.cast(pl.Enum(self.column.filter(listed)), strict=False).drop_nulls()
        name, short = (listed.arg_true().cast(pl.Int32).gather(own.to_physical()) for own in codes)
        return union([pack(name.to_numpy(), short.to_numpy())]), listed.to_numpy()

    def _in_form(self, form: Form) -> pl.Series:
        values = self.column.replace("", None).to_frame("value")
        return values.select(in_form(pl.col("value"), form)).to_series()


def _sound(value: str) -> str:
    """The Metaphone code. A value with no sound, such as a number, stands for itself."""
    return jellyfish.metaphone(value) or value


def coded(column: pl.Series) -> tuple[Values, Indexes]:
    found, places = distinct(column)
    found = pl.concat([found.fill_null(""), pl.Series([""])])
    order = found if len(found) <= _MOST_SORTED else (found.hash() | 1) * (found != "")
    code = order.rank("dense").to_numpy().astype(np.int32) - 1
    example = np.empty(code.max() + 1, np.uint32)
    example[code] = np.arange(len(code))
    return Values(found.gather(example)), code.take(places)
