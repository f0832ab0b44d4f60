"""People's names, from one column or from several."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, by_distinct, in_steps
from bloomlink_owner.cleaning.text import filled, only_if, unless, without_umlauts

_TITLES = "mr|mrs|ms|miss|mx|dr|dra|prof|rev|sir|sr|sra|srta|herr|frau|mme|mlle|madame|monsieur"
_SUFFIXES = "jr|jnr|sr|snr|ii|iii|iv|nd|rd|junior|filho|filha|neto|neta|sobrinho|phd|md|esq"
_NOBODY = (
    r"^((baby|infant|newborn|male|female) ?(boy|girl|child)|newborn|infant"
    r"|(baby|son|daughter|child|lady|gentleman|man) of|of the house|rn|recem nascid[oa])( |$)"
)
_EASTERN = r"^\s*([\p{Han}\p{Hangul}])([\p{Han}\p{Hangul}]{1,2})\s*$"
"""A Chinese or Korean name, whose first character is the family name."""
_LINKS = "de|da|do|das|dos"
_PREFIXES = (
    "de la|de los|de las|van der|van den|van de|von der|van|von|der|den|ter|ten|del|della|di|du"
    "|la|le|mc|mac|st|al|el|bin|ben"
)
# A lone O or D is more often a middle initial, so it joins only the names known to take it.
_ELIDED = (
    "o (?:brien|bryan|connor|conner|connell|neil|neill|neal|donnell|sullivan|reilly|malley|keefe"
    "|leary|hara|rourke|shea|toole|grady|dell|donoghue|donovan|callaghan|doherty|dwyer|mahony)"
    "|d (?:angelo|amico|agostino|souza|avila|arcy|alessandro|ambrosio|amato|andrea)"
)


def _words(cell: pl.Expr, *, keep: str = "") -> pl.Expr:
    """Words of letters. A nickname in brackets or quotes goes; a digit is a slip of the finger."""

    def tidy(name: pl.Expr) -> pl.Expr:
        bare = name.str.replace_all(r'(\S) +(\([^)]*\)|"[^"]*")', "$1")
        spaced = bare.str.replace_all("['`0-9]", "").str.replace_all(f"[^a-z{keep}]+", " ")
        return spaced.str.strip_chars().str.replace(f"^(({_TITLES}) )+", "")

    return only_if(f"[^a-z ]|  |^ | $|^({_TITLES}) ", cell, tidy)


def _letters(words: pl.Expr) -> pl.Expr:
    return filled(without_umlauts(words.str.replace_all("[^a-z]", "")))


def name_words(cells: pl.Series) -> pl.Series:
    """The words of a part of a name."""
    return in_steps(cells, _words(CELL), unless(CELL, _NOBODY), name=True)


def given_name(cells: pl.Series) -> pl.Series:
    bare = CELL.str.replace(" (jr|jnr|sr|snr|ii|iii|iv)$", "")
    nobody = f"{_NOBODY}|^({_TITLES})$"
    return in_steps(cells, _words(CELL), _letters(unless(bare, nobody)), name=True)


def middle_name(cells: pl.Series) -> pl.Series:
    return in_steps(cells, without_umlauts(_words(CELL)), name=True)


def family_name(cells: pl.Series) -> pl.Series:
    bare = CELL.str.replace(f"( ({_SUFFIXES}))+$", "")
    return in_steps(cells, _words(CELL), _letters(unless(bare, _NOBODY)), name=True)


def _in_order(cells: pl.Series, *, compound: bool) -> pl.Series:
    """A whole name's words with the family name last. Hyphens hold a compound name together."""

    def turn(name: pl.Expr) -> pl.Expr:
        name = name.str.replace(rf",\s*({_SUFFIXES})\.?\s*(,|$)", "$2")
        family = name.str.extract("^([^,^]*)[,^]").str.replace(rf"\s({_SUFFIXES})\.?\s*$", "")
        given = name.str.extract("[,^](.*)$").str.replace(r"\s(jr|sr|ii|iii|iv)\.?$", "")
        if compound:
            family = family.str.strip_chars().str.replace_all(r"\s+", "-")
        return pl.coalesce(given + " " + family, name)

    marked = pl.select(only_if(_EASTERN, pl.lit(cells), lambda n: n.str.replace(_EASTERN, "$1,$2")))
    steps = only_if("[,^]", CELL, turn), _words(CELL, keep="-" if compound else "")
    return in_steps(marked.to_series(), *steps, unless(CELL, _NOBODY), name=True)


def _joined(words: pl.Expr, *, compound: bool) -> pl.Expr:
    """Without a suffix, and with each particle dropped or joined to the word that it precedes."""
    prefixes = f"{_PREFIXES}|{_LINKS}" if compound else _PREFIXES

    def join(name: pl.Expr) -> pl.Expr:
        bare = name.str.replace(f"^([^ ]+ .+?)( ({_SUFFIXES}))+$", "$1")
        marked = bare.str.replace_all(f" ({prefixes}) ", " <$1>")
        marked = marked.str.replace_all(rf" ({_ELIDED})\b", " <$1>")
        tight = marked.str.replace_all("<([a-z]+) ", "$1").str.replace_all("[<>]", "")
        # E and Y link two family names, but in a name of three words they are an initial.
        return tight.str.replace("^([^ ]+ .+) [ey] ([^ ]+)$", "$1 $2")

    joined = only_if(f" ({_SUFFIXES})$| ({prefixes}|[deoy]) ", words, join)
    return joined if compound else joined.str.replace_all(f" (?:(?:{_LINKS}) )+", " ")


def _divide(words: pl.Series, *, compound: bool) -> pl.DataFrame:
    """The first word, the words between, and the last word."""
    first, rest, last = pl.col("field_0"), pl.col("field_1"), pl.col("last")
    between = rest.str.head((rest.str.len_bytes() - last.str.len_bytes()).clip(1) - 1)
    return (
        words.to_frame("cell")
        .lazy()
        .select(cell=_joined(CELL, compound=compound))
        .select(CELL.str.splitn(" ", 2).struct.unnest())
        .with_columns(last=rest.str.split(" ").list.last())
        .select(
            given=_letters(first),
            middle=filled(without_umlauts(between.str.replace_all("-", " ", literal=True))),
            family=_letters(last),
        )
        .collect(engine="in-memory")
    )


def divide_whole(cells: pl.Series, *, compound: bool = False) -> pl.DataFrame:
    """The given, middle and family names in a column of whole names.

    With `compound`, Smith-Jones and da Silva stay whole, as in a column of family names.
    """
    return by_distinct(
        cells, lambda names: _divide(_in_order(names, compound=compound), compound=compound)
    )


def divide_again(given: pl.Series, middle: pl.Series, family: pl.Series) -> pl.DataFrame:
    """What `divide_whole` makes of the same names in one column."""
    parts = pl.DataFrame({"given": given, "middle": middle, "family": family})
    parts = pl.DataFrame({part.name: name_words(part) for part in parts})
    # A mark holds the place of a missing part, so that no other word moves into it.
    first = unless(pl.col("given"), f"^({_TITLES})$").fill_null("?")
    last = pl.col("family").fill_null("?")
    whole = parts.select(pl.concat_str(first, "middle", last, separator=" ", ignore_nulls=True))
    return _divide(whole.to_series(), compound=False)


def as_words(divided: pl.DataFrame) -> pl.Series:
    """A divided name as one string, as a parent's name is kept."""
    return divided.select(
        filled(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    ).to_series()
