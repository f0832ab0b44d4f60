"""Sex codes and words as f, m or x."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl
from rapidfuzz.distance import OSA

from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.strays import is_stray
from bloomlink_owner.cleaning.text import alphanumeric, spellings, whole_number

WORDS = spellings(
    "f f w female fem woman women girl feminino femenino feminin femme femea mulher mujer weiblich"
    " frau femmina,"
    "m m h male masc man men boy masculino masculin homem hombre homme varon mannlich maennlich"
    " mann maschio,"
    "x x d o nb other nonbinary intersex divers diverse outro otro autre"
)
UNMISTAKABLE = WORDS | spellings(
    # Dutch and Italian words, then OMOP's concept IDs and SNOMED CT's codes.
    "f vrouw vrouwelijk femminile donna 8532 248152002, m mannelijk maschile uomo 8507 248153007"
)
STANDARD_PAIR = "1,2"
"""ISO/IEC 5218. A pair is the code for male, a comma, and the code for female."""
_YES, _NO = ("1", "y", "yes", "true"), ("0", "n", "no", "false")
_MAJORITY = 4
"""How many times commoner a code must be than the one that would give M or 1 another meaning."""
_MOST_CODES = 2_000
"""Of a column's distinct cells, the commonest so many are tried as misspellings."""
_CODE = alphanumeric(
    whole_number(CELL).str.replace(r"^\d\W+([a-z])", "$1").str.replace(r"\^.*", "")
).str.replace(r"^0(\d)$", "$1")


def code_counts(counts: pl.DataFrame) -> Counter[str]:
    """The rows of each code, from each distinct `cell` and its `count`."""
    totals = counts.select("count", cell=in_steps(counts["cell"], _CODE)).drop_nulls()
    totals = totals.group_by("cell").sum().sort("count", "cell", descending=True)
    return Counter(dict(totals.head(_MOST_CODES).select("cell", "count").iter_rows()))


def code_pair(rows: Counter[str], header: str) -> str | None:
    """The pair that a column's codes show, an empty one if it is ambiguous, or None for no sign."""

    def used(code: str, rival: str = "") -> bool:
        return not is_stray(rows[code], rows.total()) and rows[code] > _MAJORITY * rows[rival]

    if used("v", "f"):  # varón beside mujer, or vrouw beside man
        return "v,m" if re.search("sexo|genero", header) else "m,v" if "geslacht" in header else ""
    if used("h", "f") and rows["m"] >= rows["f"]:
        return "h,m"  # homem or hombre, beside mulher or mujer
    if used("3", "2"):
        return "1,3"  # Brazil's hospital records
    if rows["0"] > rows["2"] and (used("0") or rows["0"] >= rows["1"]):
        return ""  # files use zeros and ones both ways round
    return STANDARD_PAIR if used("2") or used("f") else None


def sex_codes(rows: Counter[str], pair: str) -> dict[str, str]:
    """What each code means in a column that writes male and female as this pair."""
    if not pair:
        unsure = ("m",) if rows["v"] > rows["0"] else ()
        known = {code: meant for code, meant in UNMISTAKABLE.items() if code not in unsure}
    else:
        male, female = in_steps(pl.Series(pair.split(",")), _CODE)
        known = UNMISTAKABLE | {male: "m", female: "f"}
    return {code: meant for code in rows if (meant := known.get(code) or _misspelt(code))}


def flag_codes(yes: str) -> dict[str, str]:
    """The codes of a column that says whether each person has the sex `yes`."""
    return WORDS | dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, "f" if yes == "m" else "m")


def _misspelt(code: str) -> str | None:
    """The sex of the nearest word that the code misspells, cuts short or qualifies."""
    if qualified := re.fullmatch("(?:cis|cisgender)?(female|male)(?!.*male).*", code):
        return qualified[1][0]
    near: dict[str, int] = {}
    for word, meant in UNMISTAKABLE.items():
        if len(word) > 3 and len(code) > 2 and word.isalpha() and meant != "x":
            edits = 1 if word.startswith(code) else OSA.distance(code, word)
            mistyped = word in ("male", "female") and (len(code), code[:2]) == (len(word), word[:2])
            if mistyped or edits <= (2 if len(word) > 5 else 1):
                near[meant] = min(edits, near.get(meant, edits))
    best = [meant for meant, edits in near.items() if edits == min(near.values())]
    return best[0] if len(best) == 1 else None


def sex(cells: pl.Series, codes: Mapping[str, str]) -> pl.Series:
    meant = CELL.replace_strict(dict(codes), default=None, return_dtype=pl.String)
    return in_steps(cells, _CODE, meant)
