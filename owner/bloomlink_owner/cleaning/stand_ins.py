"""What stands in for the name of a baby that has none yet, and the sex and order that it shows."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.text import only_if, spellings, whole_number

_MULTIPLE = "twin|triplet|gemelar|geme[oa]|gemel[oa]|zwilling|jumeau|jumelle"
UNNAMED = (
    "(baby|infant|newborn|male|female|twin|triplet) ?(boy|girl|child|male|female)|newborn|infant"
)
_BABY = (
    f"{UNNAMED}|baby|(o )?({_MULTIPLE})|b[bg]|boy|girl|male|female|neonat[oa]|bebe|neugeborenes"
    "|nouveau nee?"
)
STAND_IN = (
    rf"({_BABY}|fnu|nfn|(unknown|unk|unidentified|unnamed)( (male|female|man|woman|baby))?)"
    rf"( ({_MULTIPLE}|boy|girl|[a-d]|ii?i?|one|two|three))*"
)
"""The words in the place of a given name that is not known."""
WITH_MOTHER = rf"^((b[bg]|boy|girl|(o )?({_MULTIPLE})) |(baby ?)?(boy|girl) ?[ab]$)"
"""A given name that starts so goes on with the mother's, or with the baby's letter."""
OF_ANOTHER = (
    r"^((baby|b[bg]|son|daughter|child|lady|gentleman|man|(baby ?)?(boy|girl)) of|of the house|rn"
    r"|recem nascid[oa]|recien nacid[oa]|(filh|hij)[oa] de)( |$)"
)
_RUN_TOGETHER = {
    r"^\s*(?:Baby)?([1-4A-D]?)(Boy|Girl)([1-4A-D]?)[A-Z][a-z]+": "baby $2 $1$3 ",
    r"^\s*([1-4]?)[A-Z][a-z]+'?s(boy|girl)\b": "baby $2 $1 ",
}
"""GirlAMary and 1Marysgirl hold the mother's name. Girlene is a name."""
BABY_WORDS = "|".join(
    (*_RUN_TOGETHER, rf"(?i)\b(baby|b[bg]|infant|newborn|{_MULTIPLE}|neonat[oa]|recem|^rn)\b")
)
"""What marks an unnamed baby in a cell as it is written."""
_ORDERS = spellings(
    "1 a i one first 1st 1o primeiro, 2 b ii two second 2nd 2o segundo,"
    "3 c iii three third 3rd 3o terceiro, 4 d iv four fourth 4th, 5 e v, 6 f vi"
)
_PLACE = "[1-4a-d]|ii?i?|one|two|three"
_SEXES = {
    "f": r"\b((baby)?girl[ab]?|bg|female|daughter|filha|hija|nascida|nacida|neonata|gemea)\b",
    "m": r"\b((baby)?boy[ab]?|bb|male|son|filho de|hijo)\b",
}


def spelt_out(cells: pl.Series) -> pl.Series:
    """With `baby Girl A` for GirlAMary, which only its capitals tell from a name."""

    def apart(name: pl.Expr) -> pl.Expr:
        for pattern, words in _RUN_TOGETHER.items():
            name = name.str.replace(pattern, words)
        return name

    return cells.to_frame().select(only_if("|".join(_RUN_TOGETHER), pl.first(), apart)).to_series()


def birth_order(cells: pl.Series) -> pl.Series:
    """A baby's place among those of one birth, as a digit. 0 and 9 stand for none and unknown."""
    place = rf"^(?:(?:{_MULTIPLE}|baby)\W*)?0*([a-z0-9]+)\W*(?:(?:of|de|von) ?\d|\d|{_MULTIPLE})?$"
    digit = whole_number(CELL).str.extract(place).replace(_ORDERS)
    return in_steps(cells, digit.str.extract("^([1-8])$"))


def order_shown(stand_ins: pl.Series) -> pl.Series:
    """The 2 in Twin B, Baby Girl #2 and RN II de Maria."""
    found = CELL.str.extract_groups(rf"\b({_BABY}|rn)[ #(-]+(?<place>{_PLACE})([ ,)^]|$)")
    after = found.struct.field("place")
    joined = CELL.str.extract(r"(?:\b|baby)(?:boy|girl|twin|b[bg]|rn)([1-4ab])\b")
    before = CELL.str.extract(rf"\b([1-4])[oa]?\W*(?:{_MULTIPLE})")
    return in_steps(spelt_out(stand_ins), pl.coalesce(after, joined, before).replace(_ORDERS))


def sex_shown(stand_ins: pl.Series) -> pl.Series:
    shown = (pl.when(CELL.str.contains(words)).then(pl.lit(sex)) for sex, words in _SEXES.items())
    return in_steps(spelt_out(stand_ins), pl.coalesce(shown))
