"""What the cleaning of every kind shares: one alphabet, and the words that mean "no value"."""

import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from string import ascii_lowercase

import polars as pl
from anyascii import anyascii

_GAPS = (
    r"n ?/ ?[ad]|n\.a|n\.d|k\.a|s/[din]|\\n|#(value|ref|name|null|num|div/0)|unk|unkn|unknown"
    r"|missing|empty|none"
    r"|undefined|unspecified|refused|declined|withheld|redacted|tbd|x{3,}|fnu|lnu|nfn|nln|nmn|nmi"
    r"|not[ _]?(known|available|applicable|given|stated|provided|recorded|specified)"
    r"|no[ _]?(name|data|value|address|phone|email|fixed abode)|homeless"
    r"|ignorad[oa]|desconhecid[oa]|nao[ _](informad[oa]|consta|declarad[oa]|se aplica)"
    r"|sem (informacao|nome|dados)|desconocid[oa]|sin (datos?|informacion|nombre)"
    r"|no (consta|aplica|disponible)|unbekannt|keine angabe|inconnue?|non renseignee?"
    r"|onbekend|sconosciut[oa]|non not[oa]|masked"
)
GAPS_OR_NAMES = ("blank", "na", "nan", "nat", "nil", "null")
"""Programs write these for a gap, and people bear them as names."""
_TAG = r"</?[a-zA-Z][a-zA-Z0-9]*( [^<>@]*)?/?>"
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_GARBLED = (
    rf"{_TAG}|{_COLOUR}|&#?\w+;|[Â-ÅÎ-Ñâ][\u0080-\u00bf\u0152-\u0192\u02c6\u02dc\u2013-\u2122]"
)
"""HTML, a terminal's colour codes, or UTF-8 that was read as Windows-1252."""
_GREEK_PAIRS = {"[οό][υύ]": "ou", "γγ": "ng", "([αε])[υύ]([θκξπσςτφχψ]|$)": "${1}f$2"} | {
    "([αε])[υύ]": "${1}v"
}
"""The pairs that ELOT 743, the rule of Greek passports, does not spell letter by letter."""
_UMLAUTS = [
    f"{vowel}e{rest}"
    for vowel in "aou"
    for rest in (*"bcdfghjkmnpqrstvwxz", *(f"l{letter}" for letter in ascii_lowercase[1:]))
]


def to_ascii(text: str) -> str:
    """Letters are transliterated. An emoji is no part of a name, so it is not spelt out."""
    composed = unicodedata.normalize("NFKC", text).casefold()
    return anyascii(
        "".join(each for each in composed if unicodedata.category(each) != "So")
    ).lower()


def _restored(text: str) -> str:
    import ftfy

    return html.unescape(re.sub(_TAG, " ", ftfy.fix_encoding(re.sub(_COLOUR, "", text))))


def fold(cells: pl.Series) -> pl.Series:
    """The cells in lower-case ASCII. Python sees only the distinct characters that need it."""
    if len(garbled := cells.filter(cells.str.contains(_GARBLED)).unique()):
        cells = cells.replace(garbled, [_restored(text) for text in garbled])
    foreign = cells.str.len_bytes() != cells.str.len_chars()
    if foreign.any():
        composed = cells.set(~foreign.fill_null(True), None).str.normalize("NFKC")
        characters = set(composed.str.join().item())
        if not characters.isdisjoint("υύΥΎγΓ"):
            composed = composed.str.to_lowercase()
            for pair, spelling in _GREEK_PAIRS.items():
                composed = composed.str.replace_all(pair, spelling)
            characters = set(composed.str.join().item())
        if spelt := {each: to_ascii(each) for each in characters if not each.isascii()}:
            composed = composed.str.replace_many(spelt)
        cells = composed.fill_null(cells)
    return cells.str.to_lowercase()


def is_gap(folded: pl.Expr, *, name: bool = False) -> pl.Expr:
    """Whether a cell is empty or says that it has no value."""
    gaps = _GAPS if name else "|".join((_GAPS, *GAPS_OR_NAMES))
    return folded.str.contains(rf"^[^a-z0-9]*({gaps})?[^a-z0-9]*$").fill_null(True)


def filled(value: pl.Expr) -> pl.Expr:
    """Null in place of the empty string."""
    return value.replace("", None)


def unless(value: pl.Expr, pattern: str) -> pl.Expr:
    """Null in place of a value that matches the pattern."""
    return pl.when(~value.str.contains(pattern)).then(value)


def only_if(pattern: str, value: pl.Expr, change: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    """Change the values that match. Matching is far cheaper than replacing, and few values do."""
    matches = value.str.contains(pattern)
    return pl.when(matches).then(change(pl.when(matches).then(value))).otherwise(value)


def alphanumeric(value: pl.Expr) -> pl.Expr:
    return value.str.replace_all("[^a-z0-9]+", "")


def words(value: pl.Expr) -> pl.Expr:
    """Runs of letters and digits, one space apart."""
    spaced = value.str.replace_all("['`]", "").str.replace_all(
        " *[^a-z0-9 ][^a-z0-9]*|  [^a-z0-9]*", " "
    )
    return spaced.str.strip_chars()


def whole_number(value: pl.Expr) -> pl.Expr:
    """Undo what a spreadsheet does to a code: 2134.0 and 2.134e+03 are 2134.

    Three or four zeros stay, since they may be part of the code, as in 40170.000.
    """

    def digits(number: pl.Expr) -> pl.Expr:
        real = number.str.replace(",", ".").cast(pl.Float64, strict=False).round()
        exact = number.str.extract(r"^(\d+)[.,]0+$")
        return pl.coalesce(exact, real.cast(pl.Int64, strict=False).cast(pl.String))

    return only_if(r"^\d+[.,](00?|0{5,})$|^\d([.,]\d+e\+?|e\+)\d\d?$", value, digits)


def without_umlauts(value: pl.Expr) -> pl.Expr:
    """Mueller as Muller, which is what Müller folds to. Michael, Manuela and Zoe keep their e."""
    return value.str.replace_many(_UMLAUTS, [text[0] + text[2:] for text in _UMLAUTS])


def abbreviated(value: pl.Expr, short: Mapping[str, str]) -> pl.Expr:
    """The words run together, each in its short form if it has one."""
    padded = " " + value.str.replace_all(" ", "  ", literal=True) + " "
    replaced = padded.str.replace_many([f" {long} " for long in short], list(short.values()))
    return replaced.str.replace_all(" ", "", literal=True)


def spellings(table: str) -> dict[str, str]:
    """From `short other other, short other`, the short form of each other spelling."""
    groups = [group.split() for group in table.split(",")]
    return {other.replace("_", "  "): short for short, *others in groups for other in others}
