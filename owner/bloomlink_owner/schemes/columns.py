"""A field's cleaned column as its distinct values, so that each is worked on once."""

import polars as pl

from bloomlink_common.runtime.cached import remembered
from bloomlink_common.study.vocabulary import Form, Kind
from bloomlink_owner.cleaning.distinct import distinct
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.schemes.text import Text
from bloomlink_owner.schemes.tokens import Pieces, tokenise


class Column:
    """Row i has `values[places[i]]`. Everything else is by value."""

    def __init__(self, cells: pl.Series, kind: Kind) -> None:
        self.values, self.places = distinct(cells.cast(pl.String))
        self.text, self._kind = Text.of(self.values), kind

    def in_form(self, form: Form) -> Text:
        if form is Form.WHOLE:
            return self.text
        if form in (Form.FIRST, Form.LAST):  # ten times as fast, for streets that seldom repeat
            return self.text.part(last=form is Form.LAST)
        return Text.of(self.values.to_frame().select(in_form(pl.first(), form)).to_series())

    @remembered
    def pieces(self) -> Pieces:
        return tokenise(self.text, self._kind)
