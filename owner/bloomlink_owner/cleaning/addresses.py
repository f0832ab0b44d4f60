"""Taking the town, region and postcode out of an address that has them all in one column."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, by_distinct, prepared
from bloomlink_owner.cleaning.places import REGIONS
from bloomlink_owner.cleaning.streets import STREET_TYPES, UNIT_WORDS
from bloomlink_owner.cleaning.text import filled

_COUNTRY = (
    r",\s*(usa?|united states|uk|united kingdom|australia|canada|bra[sz]il|portugal|espana|spain"
    r"|mexico|deutschland|germany|france)\W*$"
)
_POSTCODE = (
    r"\d{2}\.?\d{3}-\d{3}|\d{4,5}-\d{3,4}|\d{4,9}"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d"
)
_REGION_CODES = "|".join(sorted(set(REGIONS.values())))
_REGION_NAMES = "|".join(" ?".join(name) for name in REGIONS)
_TYPES = "|".join(sorted({*STREET_TYPES, *STREET_TYPES.values()} - {"c", "r", "al", "pc", "tv"}))
_UNIT = rf"(?:(?:{UNIT_WORDS})\b\.? ?#?|#) ?(?:[a-z]?\d+[a-z]?|[a-z])\b"
_TOWN = r"[a-z][a-z .'-]+"

# Each pattern of a step has the groups (what stays, what is taken); the first that matches wins.
_STEPS = {
    "postcode": (
        rf"^(.*\d.*[a-z].*?|.*[a-z].*\d.*?)[ ,-]+(?:cep:? ?)?({_POSTCODE})$",
        rf"^(.*\d.*?,) ?(\d{{4,5}}(?:-\d{{3}})?) ({_TOWN})$",
    ),
    "region": (
        rf"^(.*\d.*?)(?: ?[,/] ?| - )({_REGION_CODES})$",
        rf"^(.*\d.*,.*[a-z]) ({_REGION_CODES})$",
        rf"^(.*\d.*, ?{_TOWN}), ?({_REGION_NAMES})$",
        rf"^(\d.* (?:{_TYPES})\b.* [a-z]{{3,}}) ({_REGION_CODES})$",
    ),
    "place": (
        rf"^(.*\d.*|.{{5,}}), ?({_TOWN}|\d{{6,7}})$",
        rf"^(\d\S* .+? (?:{_TYPES})\b\.?(?: [ns]?[ew]?\b)?(?: ?{_UNIT})?) ([a-z]{{2}}{_TOWN})$",
    ),
}


def _take(frame: pl.LazyFrame, part: str) -> pl.LazyFrame:
    frame = frame.with_columns(pl.lit(None, pl.String).alias(part))
    for pattern in _STEPS[part]:
        open_cell = pl.when(pl.col(part).is_null()).then(CELL)
        found = pl.col("found").struct
        rest = found[0] + found[2] if pattern.endswith(f") ({_TOWN})$") else found[0]
        is_unit = found[1].str.contains(f"^{_UNIT}$")
        frame = frame.with_columns(found=open_cell.str.extract_groups(pattern)).with_columns(
            pl.coalesce(pl.when(~is_unit).then(rest), CELL).str.strip_chars(" ,").alias("cell"),
            pl.coalesce(part, pl.when(~is_unit).then(found[1])),
        )
    return frame.drop("found")


def _divide(addresses: pl.Series) -> pl.DataFrame:
    one_line = CELL.str.replace_all(r"\s*[\r\n;][\s,]*", ", ").str.replace_all(r"\s+", " ")
    frame = prepared(addresses).select(
        one_line.str.replace_all("( ?,)+", ",").str.replace(_COUNTRY, "").str.strip_chars(" ,.")
    )
    for part in _STEPS:
        frame = _take(frame, part)
    # Brazilians write the district after the number: "rua a, 12 - centro".
    line = CELL.str.replace(r"(\d[a-z]?)( - |, ?)[a-z][a-z .'-]{3,}$", "$1")
    return frame.select(*_STEPS, line=filled(line)).collect(engine="in-memory")


def divide_address(addresses: pl.Series) -> pl.DataFrame:
    """Each address's `line`, `place`, `region` and `postcode`, still to be cleaned."""
    return by_distinct(addresses, _divide)
