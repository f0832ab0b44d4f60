"""What the cleaning of every kind shares: one alphabet, and the words that mean "no value"."""

import unicodedata
from collections.abc import Mapping

import polars as pl
from anyascii import anyascii

_GAPS = (
    r"n ?/ ?[ad]|n\.a|n\.d|k\.a|s/[din]|\\n|#(value|ref|name|null|num|div/0)|unk|unkn|unknown"
    r"|missing|empty|none"
    r"|undefined|unspecified|refused|declined|withheld|redacted|tbd|x{3,}|fnu|lnu|nmn|nmi"
    r"|not[ _]?(known|available|applicable|given|stated|provided|recorded|specified)"
    r"|no[ _]?(name|data|value|address|phone|email|fixed abode)|homeless"
    r"|ignorad[oa]|desconhecid[oa]|nao[ _](informad[oa]|consta|declarad[oa]|se aplica)"
    r"|sem (informacao|nome|dados)|desconocid[oa]|sin (datos?|informacion|nombre)"
    r"|no (consta|aplica|disponible)|unbekannt|keine angabe|inconnue?|non renseignee?"
)
GAPS_OR_NAMES = ("blank", "na", "nan", "nat", "nil", "null")
"""Programs write these for a gap, and people bear them as names."""


def to_ascii(text: str) -> str:
    return anyascii(unicodedata.normalize("NFKC", text).casefold()).lower()


def fold(cells: pl.Series) -> pl.Series:
    """The cells in lower-case ASCII. Python sees only the distinct cells that need it."""
    foreign = cells.filter(cells.str.len_bytes() != cells.str.len_chars()).unique()
    if len(foreign):
        cells = cells.replace(foreign, pl.Series([to_ascii(text) for text in foreign.to_list()]))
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


def alphanumeric(value: pl.Expr) -> pl.Expr:
    return value.str.replace_all("[^a-z0-9]+", "")


def words(value: pl.Expr) -> pl.Expr:
    """Runs of letters and digits, one space apart."""
    return value.str.replace_all("['`]", "").str.replace_all("[^a-z0-9]+", " ").str.strip_chars()


def whole_number(value: pl.Expr) -> pl.Expr:
    """Without the decimals that a spreadsheet adds: 2134.0 is 2134."""
    return value.str.replace(r"^(\d+)[.,]00?$", "$1")


def without_umlauts(value: pl.Expr) -> pl.Expr:
    """Mueller as Muller, which is what Müller folds to. Michael, Manuela and Zoe keep their e."""
    return value.str.replace_all("([aou])e([b-df-hjkmnp-tv-xz]|l[b-z])", "$1$2")


def abbreviated(value: pl.Expr, short: Mapping[str, str]) -> pl.Expr:
    """The words run together, each in its short form if it has one."""
    padded = " " + value.str.replace_all(" ", "  ", literal=True) + " "
    replaced = padded.str.replace_many([f" {long} " for long in short], list(short.values()))
    return replaced.str.replace_all(" ", "", literal=True)


def spellings(table: str) -> dict[str, str]:
    """From `short other other, short other`, the short form of each other spelling."""
    groups = [group.split() for group in table.split(",")]
    return {other.replace("_", "  "): short for short, *others in groups for other in others}
