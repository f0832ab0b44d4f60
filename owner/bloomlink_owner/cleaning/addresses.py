"""Taking the town, region and postcode out of an address that has them all in one column."""

from collections.abc import Sequence

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, by_distinct, prepared
from bloomlink_owner.cleaning.places import REGIONS
from bloomlink_owner.cleaning.streets import STREET_TYPES, UNIT_WORDS
from bloomlink_owner.cleaning.text import filled, only_if

_COUNTRY = (
    r",\s*(usa?|united states|uk|united kingdom|australia|canada|bra[sz]il|portugal|espana|spain"
    r"|mexico|deutschland|germany|france)\W*$"
)
_HL7_REST = r"^((?:[^^~]*\^){4}[^^~]*)[\^~].*$"
"""What follows the street, unit, town, region and postcode in an HL7 address."""
_POSTCODE = (
    r"\d{2}\.?\d{3}-\d{3}|\d{4,5}-\d{3,4}|\d{5,9}"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d"
)
_REGION_CODES = "|".join(sorted(set(REGIONS.values())))
_REGION_NAMES = "|".join(" ?".join(name) for name in REGIONS)
_TYPES = "|".join(sorted({*STREET_TYPES, *STREET_TYPES.values()} - {"c", "r", "al", "pc", "tv"}))
_UNIT = rf"(?:(?:{UNIT_WORDS})\b\.? ?#?|#) ?(?:[a-z]?\d+[a-z]?|[a-z])\b"
_TOWN = r"[a-z][a-z .'-]+"

# Each pattern has three groups: before, the part, and after. The first that matches wins.
_STEPS = {
    "postcode": (
        rf"^(.*?)\b(?:cep:? ?)?({_POSTCODE})()$",
        r"^(.*\d.*[a-z].*[ ,])(\d{4})()$",
        rf"^(.*[a-z].*, ?)(\d{{4,5}}(?:-\d{{3}})?) ({_TOWN})$",
    ),
    "region": (
        rf"^(.*)(?:[,/] ?| - )({_REGION_CODES})()$",
        rf"^(.*,.*[a-z]) ({_REGION_CODES})()$",
        rf"^(.*, ?{_TOWN}), ?({_REGION_NAMES})()$",
        rf"^(\d.* (?:{_TYPES})\b.* [a-z]{{3,}}) ({_REGION_CODES})()$",
    ),
    "place": (
        rf"^(.*[a-z].*), ?({_TOWN})()$",
        rf"^(\d\S* .+? (?:{_TYPES})\b\.?(?: [ns]?[ew]?\b)?(?: ?{_UNIT})?) ([a-z]{_TOWN})()$",
    ),
}
PARTS = tuple(_STEPS)


def _take(frame: pl.LazyFrame, part: str) -> pl.LazyFrame:
    frame = frame.with_columns(pl.lit(None, pl.String).alias(part))
    before, taken, after = (pl.col("found").struct[group] for group in range(3))
    is_part = ~taken.str.contains(f"^{_UNIT}$")
    for pattern in _STEPS[part]:
        candidates = pl.when(pl.col(part).is_null() & CELL.str.contains(pattern)).then(CELL)
        frame = frame.with_columns(found=candidates.str.extract_groups(pattern)).with_columns(
            pl.coalesce(part, pl.when(is_part).then(taken)),
            cell=pl.coalesce(pl.when(is_part).then(before + after), CELL).str.strip_chars(" ,-"),
        )
    return frame


def _divide(addresses: pl.Series, parts: Sequence[str]) -> pl.DataFrame:
    one_line = CELL.str.replace(_HL7_REST, "$1").str.replace_all(r"\s*[\r\n;^][\s,^]*", ", ")
    one_line = one_line.str.replace_all(r"\s\s+", " ")
    frame = prepared(addresses).select(
        cell=one_line.str.replace_all("( ?,){2,}| ,", ",").str.replace(_COUNTRY, "")
    )
    frame = frame.select(CELL.str.strip_chars(" ,."))
    for part in parts:
        frame = _take(frame, part)
    # Brazilians write the district after the number: "rua a, 12 - centro".
    district = r"([a-z].*\d[a-z]?)( - |, ?)[a-z][a-z .'-]{3,}$"
    line = only_if(district, CELL, lambda cell: cell.str.replace(district, "$1"))
    return frame.select(*parts, line=filled(line)).collect(engine="in-memory")


def divide_address(addresses: pl.Series, parts: Sequence[str] = PARTS) -> pl.DataFrame:
    """Each address's `line` and the parts that follow it, all still to be cleaned."""
    return by_distinct(addresses, lambda distinct: _divide(distinct, parts))
