"""Phone numbers, email addresses, identifiers and other text."""

from collections.abc import Iterator

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.text import alphanumeric, only_if, unless, whole_number

# A spreadsheet that shows 1.23457E+10 has lost the digits that tell people apart.
_ROUNDED = r"^\d([.,]\d{1,5})?e\+\d+$"
_FILLER = "|".join(f"{digit}+" for digit in range(10)) + "|1?234567890?|12345678|987654321"
_COUNTRY_CODE = r"^\W*(\+|00)\W*([17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
_PHONE_DIGITS = 9
_AFTER_NUMBER = r"^(?:((?:\D*\d){7,}?)\s*(?:[x,;~#]|[a-z]{2}| [/|])|((?:\D*\d){10,}?)[/|]).*$"
"""An extension, a note or a second number. A slash may also follow a long area code."""
_LATER = {
    "phone": r"^(?:(?:\D*\d){7,}?\s*(?:[,;\n]|[a-zA-Z]{2}| [/|])|(?:\D*\d){10,}?[/|])\D*?"
    r"([+(]*\d(?:\W*\d){6,}(?s:.*))$",
    "email": r"@[^\s,;/|]+[\s,;/|]+(.*@.*)$",
}
"""What follows a cell's first entry, if that holds another."""
_MOST_LATER = 2
_TWO_ENTRIES = 15
"""In characters. No shorter cell is searched."""
NO_MAILBOX = (
    "^(no|none|noemail|nomail|noreply|donotreply|unknown|na|null|test|declined|refused|naotem"
    "|naopossui|sememail|naoinformado|notiene|sincorreo|x+)@"
)


def phone(cells: pl.Series) -> pl.Series:
    """The last nine digits, which no country or trunk prefix reaches, of the first number."""
    first = only_if(
        "[a-z,;|~#/]",
        whole_number(unless(CELL, _ROUNDED)),
        lambda cell: cell.str.replace(_AFTER_NUMBER, "$1$2"),
    )
    digits = first.str.replace(_COUNTRY_CODE, "").str.replace_all(r"\D+", "")
    national = digits.str.strip_chars_start("0").str.tail(_PHONE_DIGITS)
    return in_steps(cells, national, unless(CELL, rf"^(\d{{0,5}}|{_FILLER})$"))


def email(cells: pl.Series) -> pl.Series:
    """The first address in each cell."""
    first = only_if("@.*@", CELL, lambda cell: cell.str.replace(r"(@[^\s,;/|]+)[\s,;/|].*", "$1"))
    address = first.str.replace(r"^.*(<|mailto:)", "").str.replace_all("[^a-z0-9@]+", "")
    return in_steps(cells, unless(address.str.extract("^([^@]+@[^@]+)$"), NO_MAILBOX))


def later_entries(cells: pl.Series, contact: str) -> Iterator[pl.Series]:
    """The cells from their second `phone` or `email` on, then from their third, if any has one."""
    for _ in range(_MOST_LATER):
        long = cells.set(cells.str.len_bytes().fill_null(0) < _TWO_ENTRIES, None)
        cells = long.set(~long.str.contains(_LATER[contact]).fill_null(False), None)
        if not cells.count():
            return
        yield (cells := cells.str.extract(_LATER[contact]))


def identifier(cells: pl.Series) -> pl.Series:
    """Without leading zeros, which spreadsheets drop. A masked number identifies nobody."""
    number = whole_number(unless(CELL, rf"{_ROUNDED}|\*\*|xxx"))
    bare = alphanumeric(number).str.strip_chars_start("0")
    return in_steps(cells, bare, unless(CELL, f"^({_FILLER})$"))


def text(cells: pl.Series) -> pl.Series:
    return in_steps(cells, alphanumeric(whole_number(CELL)))
