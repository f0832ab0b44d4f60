"""The distinct values of a column, and their other forms, each worked out once."""

from functools import cached_property

import jellyfish
import numpy as np
import polars as pl
from nicknames import NickNamer
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags, Indexes, Integers
from bloomlink_common.study.vocabulary import Form
from bloomlink_owner.cleaning.distinct import distinct
from bloomlink_owner.cleaning.forms import in_form

Strings = NDArray[np.object_]

MISSING = 0
TRUNCATED_LETTERS = 5


class Values:
    """In order, after an empty one that stands for a gap. A value's place is its code."""

    def __init__(self, column: pl.Series) -> None:
        self.column = column
        self._form_codes: dict[Form, Indexes] = {}

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def spellings(self) -> Strings:
        return self.column.to_numpy()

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
        """Metaphone codes. A value with no sound, such as a number, stands for itself."""
        return np.array([jellyfish.metaphone(value) or value for value in self.spellings], object)

    @cached_property
    def sound_codes(self) -> Indexes:
        return coded(pl.Series(self.sounds.tolist()))[1]

    def form_codes(self, form: Form) -> Indexes:
        """For each value, a number for its form, or MISSING."""
        if form is Form.WHOLE:
            return np.arange(len(self), dtype=np.int32)
        if form not in self._form_codes:
            self._form_codes[form] = coded(self._in_form(form))[1]
        return self._form_codes[form]

    def are_nicknames(self, left: Indexes, right: Indexes) -> Flags:
        """Whether one of two values is short for the other."""
        return np.isin(left.astype(np.int64) << 32 | right, self._nicknames)

    @cached_property
    def _nicknames(self) -> Integers:
        table = NickNamer().nickname_lookup
        pairs = pl.DataFrame({"name": list(table), "short": [list(own) for own in table.values()]})
        codes = pairs.explode("short").cast(pl.Enum(self.column), strict=False).drop_nulls()
        name, short = (column.to_physical().to_numpy().astype(np.int64) for column in codes)
        return np.append(name << 32 | short, short << 32 | name)

    def _in_form(self, form: Form) -> pl.Series:
        values = self.column.replace("", None).to_frame("value")
        return values.select(in_form(pl.col("value"), form)).to_series()


def coded(column: pl.Series) -> tuple[Values, Indexes]:
    found, places = distinct(column)
    found = pl.concat([found.fill_null(""), pl.Series([""])])
    code = found.rank("dense").to_numpy().astype(np.int32) - 1
    example = np.empty(code.max() + 1, np.uint32)
    example[code] = np.arange(len(code))
    # Appending nothing copies the text, which would otherwise keep the whole column alive.
    return Values(found.gather(example) + ""), code.take(places)
