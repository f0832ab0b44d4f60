"""Sex codes and words as f, m or x."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.text import alphanumeric, spellings, whole_number

WORDS = spellings(
    "f f w female fem woman women girl feminino femenino feminin femme femea mulher mujer weiblich"
    " frau femmina,"
    "m m h male masc man men boy masculino masculin homem hombre homme varon mannlich maennlich"
    " mann maschio,"
    "x x d o nb other nonbinary intersex divers diverse outro otro autre"
)
_STANDARD_NUMBERS = {"1": "m", "2": "f"}  # ISO/IEC 5218
_YES, _NO = ("1", "y", "yes", "true"), ("0", "n", "no", "false")
_CODE = alphanumeric(whole_number(CELL).str.replace(r"^\d\W+([a-z])", "$1")).str.replace(
    r"^0(\d)$", "$1"
)


def sex_codes(counts: pl.DataFrame) -> dict[str, str]:
    """What each code means in a column, from each distinct `cell` and its `count`.

    Zeros and ones mean nothing, because files use them both ways round.
    """
    totals = counts.with_columns(in_steps(counts["cell"], _CODE)).group_by("cell").sum()
    rows: dict[str, int] = dict(totals.iter_rows())
    codes = dict(WORDS)
    if rows.get("h", 0) > rows.get("f", 0):
        codes["m"] = "f"  # mulher or mujer, beside homem or hombre
    if rows.get("3", 0) > rows.get("2", 0):
        codes |= {"1": "m", "3": "f"}  # Brazil's hospital records
    elif rows.get("2", 0) >= rows.get("0", 0):
        codes |= _STANDARD_NUMBERS
    return codes


def flag_codes(yes: str) -> dict[str, str]:
    """The codes of a column that says whether each person has the sex `yes`."""
    return WORDS | dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, "f" if yes == "m" else "m")


def sex(cells: pl.Series, codes: dict[str, str]) -> pl.Series:
    misspelt = (
        pl.when(CELL.str.contains("^(f...|.emal)"))
        .then(pl.lit("f"))
        .when(CELL.str.contains("^(ma.|m.le|.ale$|ho)"))
        .then(pl.lit("m"))
    )
    return in_steps(cells, _CODE, pl.coalesce(CELL.replace_strict(codes, default=None), misspelt))
