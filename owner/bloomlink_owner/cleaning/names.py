"""People's names, from one column or from several."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, by_distinct, cached_by_cell, in_steps, prepared
from bloomlink_owner.cleaning.stand_ins import OF_ANOTHER, STAND_IN, UNNAMED, WITH_MOTHER, spelt_out
from bloomlink_owner.cleaning.text import filled, only_if, unless, without_umlauts

_TITLES = (
    "mr|mrs|ms|miss|mx|dr|dra|prof|rev|sir|sr|sra|srta|herr|frau|mme|mlle|madame|monsieur|mister"
    "|doctor|professor|reverend|revd|rabbi|capt|captain|cpt|sgt|sergeant|lt|lieutenant|colonel"
    "|cpl|pvt|cdr|doutor|doutora|doctora|dott|dottore|dottoressa|signor|signora|dhr|mevr|mevrouw"
)
_SUFFIXES = "jr|jnr|sr|snr|ii|iii|iv|nd|rd|junior|filho|filha|neto|neta|sobrinho|phd|md|esq"
_DEGREES = "md phd dds dmd dvm rn lpn lvn aprn crna fnp dnp pharmd psyd mph mba msw lcsw cpa facs"
_DEGREES += " facp frcs frcp mbbs bsn msn bsc msc esq obe mbe cbe"
_DEGREES_OR_NAMES = "do pa pac pa-c np jd ma ms ba bs od dc pt rd cna edd qc kc"
"""These count only after a comma that follows a whole name."""
_NOBODY = rf"{OF_ANOTHER}|^({UNNAMED})( |$)"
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


def _dotted(degrees: str) -> str:
    return "|".join(r"(?:\. ?)?".join(degree) for degree in degrees.split())


def _without_degrees(name: pl.Expr, words_before: int) -> pl.Expr:
    """Without the letters after a name of at least so many words."""
    before = rf"^((?:[^ ,]+[ ,]+){{{words_before - 1},}}?[^ ,]+)"
    degree = rf"(?:[ ,]+(?:{_dotted(_DEGREES)})\.?)"
    either = rf"(?:{degree}|, *(?:{_dotted(_DEGREES_OR_NAMES)})\.?)"
    ending = rf"{either}+$"
    return only_if(ending, name, lambda cell: cell.str.replace(before + ending, "$1"))


def _words(cell: pl.Expr, *, keep: str = "") -> pl.Expr:
    """Words of letters. A nickname in brackets or quotes goes; a digit is a slip of the finger."""

    def tidy(name: pl.Expr) -> pl.Expr:
        bare = name.str.replace_all(r'(\S) +(\([^)]*\)|"[^"]*")', "$1")
        spaced = bare.str.replace_all("['`0-9]", "").str.replace_all(f"[^a-z{keep}]+", " ")
        return spaced.str.strip_chars().str.replace(f"^(({_TITLES}) )+", "")

    return only_if(f"[^a-z ]|  |^ | $|^({_TITLES}) ", cell, tidy)


def _letters(words: pl.Expr) -> pl.Expr:
    return filled(without_umlauts(words.str.replace_all("[^a-z]", "")))


def _given_steps(cells: pl.Series, last: pl.Expr) -> pl.Series:
    nobody = f"{_NOBODY}|{WITH_MOTHER}|^({_TITLES}|{STAND_IN})$"
    steps = _words(CELL), unless(CELL, nobody), last
    return by_distinct(cells, lambda names: in_steps(spelt_out(names), *steps, name=True))


@cached_by_cell
def given_name(cells: pl.Series) -> pl.Series:
    return _given_steps(cells, _letters(CELL.str.replace(" (jr|jnr|sr|snr|ii|iii|iv)$", "")))


def middle_name(cells: pl.Series) -> pl.Series:
    return in_steps(cells, without_umlauts(_words(CELL)), name=True)


@cached_by_cell
def family_name(cells: pl.Series) -> pl.Series:
    bare = CELL.str.replace(f"( ({_SUFFIXES}|v))+$", "")
    steps = _without_degrees(CELL, 1), _words(CELL), _letters(unless(bare, _NOBODY))
    return in_steps(cells, *steps, name=True)


def two_surnames(cells: pl.Series) -> pl.DataFrame:
    """The `first` surname of de la Cruz y Vega, and of Smith-Jones the `last` too. Not cleaned."""
    particle = f"{_PREFIXES}|{_LINKS}"
    part = rf"((?:(?:{particle}) )*[a-z']{{3,}})"
    whole = unless(CELL, rf"^(({particle}) )+[a-z']+$|[ -]({_SUFFIXES}|{_dotted(_DEGREES)})\.?$")
    halves = {
        "first": whole.str.extract(f"^{part}(?: ?- ?| y | ){part}$"),
        "last": whole.str.extract(f"^{part} ?- ?{part}$", 2),
    }
    return by_distinct(cells, lambda own: prepared(own, name=True).select(**halves).collect())


def _with_comma(name: pl.Expr, family_words: int) -> pl.Expr:
    """A name that starts with so many family names, with a comma after them unless it has one."""
    word = rf"(?:(?:{_PREFIXES}|{_LINKS}) +)*(?:{_ELIDED}|[^ ]+)"
    second = rf"(?: +(?:[ey] +)?{word})?" if family_words > 1 else ""
    family = (
        rf"^(?:(?:{_TITLES})\.? +)?({word}{second}(?: +(?:{_SUFFIXES})\.?)?) +([^ ]{{2}}|[^ ]$)"
    )
    return (
        pl.when(name.str.contains("[,^]")).then(name).otherwise(name.str.replace(family, "$1, $2"))
    )


def _in_order(cells: pl.Series, family_words: int, *, compound: bool) -> pl.Series:
    """A whole name's words with the family name last. Hyphens hold a compound name together."""

    def turn(name: pl.Expr) -> pl.Expr:
        # HL7 has the suffix, title and type after three parts, and further names after a tilde.
        name = name.str.replace(r"^([^^~]*(?:\^[^^~]*){1,2})([\^~].*)?$", "$1")
        # After a name with an initial in its middle, a comma brings only letters and suffixes.
        name = name.str.replace(r"^([a-z]{2,} (?:[a-z]\.|[a-cf-np-xz]) [^ ,]{2,}),.*$", "$1")
        name = name.str.replace(rf",\s*({_SUFFIXES})\.?\s*(,|$)", "$2")
        family = name.str.extract("^([^,^]*)[,^]").str.replace(rf"\s({_SUFFIXES})\.?\s*$", "")
        given = name.str.extract("[,^](.*)$").str.replace(r"\s(jr|sr|ii|iii|iv)\.?$", "")
        if compound:
            family = family.str.strip_chars().str.replace_all(r"\s+", "-")
        return pl.coalesce(given + " " + family, name)

    marked = pl.select(only_if(_EASTERN, pl.lit(cells), lambda n: n.str.replace(_EASTERN, "$1,$2")))
    stand_in, no_family = rf"^({STAND_IN})( |$)", " (lnu|nln)$"
    return in_steps(
        spelt_out(marked.to_series()),
        _without_degrees(CELL, 2),
        _with_comma(CELL, family_words) if family_words else CELL,
        only_if("[,^]", CELL, turn),
        _words(CELL, keep="-" if compound else ""),
        unless(CELL, OF_ANOTHER),
        only_if(no_family, CELL, lambda name: name.str.replace(no_family, " ?")),
        only_if(stand_in, CELL, lambda name: name.str.replace(stand_in, "? ").str.strip_chars()),
        name=True,
    )


def _joined(words: pl.Expr, *, compound: bool) -> pl.Expr:
    """Without a suffix, and with each particle dropped or joined to the word that it precedes."""
    prefixes = f"{_PREFIXES}|{_LINKS}" if compound else _PREFIXES

    def join(name: pl.Expr) -> pl.Expr:
        bare = name.str.replace(f"^([^ ]+ .+?)( ({_SUFFIXES}|v))+$", "$1")
        marked = bare.str.replace_all(f" ({prefixes}) ", " <$1>")
        marked = marked.str.replace_all(rf" ({_ELIDED})\b", " <$1>")
        tight = marked.str.replace_all("<([a-z]+) ", "$1").str.replace_all("[<>]", "")
        # E and Y link two family names, but in a name of three words they are an initial.
        return tight.str.replace("^([^ ]+ .+) [ey] ([^ ]+)$", "$1 $2")

    joined = only_if(f" ({_SUFFIXES}|v)$| ({prefixes}|[deoy]) ", words, join)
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


def name_words(cells: pl.Series) -> pl.Series:
    """The words of whole names as they stand, without titles, particles and suffixes."""
    bare = CELL.str.replace(f"^(({_PREFIXES}|{_LINKS}) )+", "")
    steps = _without_degrees(CELL, 2), _words(CELL), bare, _joined(CELL, compound=False)
    return in_steps(cells, *steps, without_umlauts(CELL), name=True)


def divide_whole(
    cells: pl.Series, family_words: int = 0, *, compound: bool = False
) -> pl.DataFrame:
    """The given, middle and family names in a column of whole names.

    A name without a comma starts with `family_words` family names, or else ends with one.
    With `compound`, Smith-Jones and da Silva stay whole, as in a column of family names.
    """
    return by_distinct(
        cells,
        lambda names: _divide(_in_order(names, family_words, compound=compound), compound=compound),
    )


def divide_again(given: pl.Series, middle: pl.Series, family: pl.Series) -> pl.DataFrame:
    """What `divide_whole` makes of the same names in one column."""
    steps = _words(CELL), unless(CELL, _NOBODY)
    parts = pl.DataFrame(
        {
            "given": _given_steps(given, CELL),
            "middle": in_steps(middle, *steps, name=True),
            "family": in_steps(family, _without_degrees(CELL, 1), *steps, name=True),
        }
    )
    # A mark holds the place of a missing part, so that no other word moves into it.
    first = pl.col("given").fill_null("?")
    last = pl.col("family").fill_null("?")
    whole = parts.select(pl.concat_str(first, "middle", last, separator=" ", ignore_nulls=True))
    return _divide(whole.to_series(), compound=False)


def as_words(divided: pl.DataFrame) -> pl.Series:
    """A divided name as one string, as a parent's name is kept."""
    return divided.select(
        filled(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    ).to_series()
