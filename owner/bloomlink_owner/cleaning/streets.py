"""An address line as a house number, a street and a unit."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, cached_by_cell, in_steps, prepared
from bloomlink_owner.cleaning.text import (
    abbreviated,
    filled,
    only_if,
    spellings,
    whole_number,
    without_umlauts,
    words,
)

STREET_TYPES = spellings(
    "st street str, av avenue ave aven avenida avda, rd road, dr drive drv, ln lane, ct court crt,"
    "pl place plaza platz, blvd boulevard bd boul bulevar, cir circle, cct circuit, cl close,"
    "cres crescent cr, ter terrace tce terr, hwy highway, pkwy parkway pky, sq square, trl trail,"
    "wy way, pde parade, gr grove grv, gdns gardens, al alley aly alameda allee, rte route rt,"
    "r rua rue, tv travessa trav, pc praca pca, rod rodovia, estr estrada, c calle, ch chemin"
)
STREET_WORDS = STREET_TYPES | spellings(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest,"
    "st saint, mt mount, ft fort, hts heights, dr doutor doctor, prof professor, 1 first, 2 second,"
    "3 third, 4 fourth, 5 fifth, 6 sixth, 7 seventh, 8 eighth, 9 ninth, 10 tenth"
)
UNIT_WORDS = (
    "apartment|apartamento|appartement|apt|apto|appt|ap|unit|suite|ste|flat|floor|fl|room|rm|bldg"
    "|building|lot|bloco|casa|sala|piso|depto|wohnung|whg|p ?o ?box|p ?o ?b|post office box|box"
    "|caixa postal|postfach"
)
_UNIT = rf"\b(?:{UNIT_WORDS}) (?:unit )?(?:[a-z]?\d+[a-z]?|[a-z])\b"
_NUMBERED_ROAD = r"\b(highway|hwy|route|rte|rt|county (road|rd)|br|km) \d+$"
_CARE_OF = r"^(c/o|c\.o\.|care of|attn|a/c|z\. ?hd|chez)\b[^,\d]*?(,\s*|\s(\d|p\.? ?o\b))"
_NOT_A_ROAD_NAME = "county|co|state|farm|ranch|forest|township|twp|provincial|range|market"
_BARE_UNIT = (
    r"^(\d+[a-z]? .+ (?:st|street|ave?|avenue|rd|road|dr|drive|ln|lane|ct|court|pl|place|blvd"
    r"|boulevard|way|ter|terrace|cir|circle)) ([a-z]?\d{1,4}[a-z]?)$"
)
"""A flat's number after the street, with no word before it."""


def _line_words(cell: pl.Expr) -> pl.Expr:
    def tidy(line: pl.Expr) -> pl.Expr:
        marked = line.str.replace(_CARE_OF, "$3").str.replace_all("#", " unit ", literal=True)
        flat_first = r"^(?:(\d+[a-z]?)/|(\d+[a-z]|[a-z]\d+) ?- ?)(\d+) "
        marked = marked.str.replace(flat_first, "unit $1$2 $3 ")
        marked = marked.str.replace_all(r"\b(apto?|unit|suite|ste|flat|box)(\d)", "$1 $2")
        return words(marked.str.replace_all(r"(\d)-([a-z])( |,|$)", "$1$2$3"))

    return only_if(r"[^a-z0-9 ]|  |[teox]\d|^(care of|attn|chez) ", cell, tidy)


def _with_unit_word(line: pl.Expr) -> pl.Expr:
    def mark(line: pl.Expr) -> pl.Expr:
        joined = line.str.replace(rf"\b((?:{UNIT_WORDS}) \d+) ([a-df-mo-rt-vx-z])$", "$1$2")
        road = joined.str.contains(rf"\b({_NOT_A_ROAD_NAME}) (rd|road) ")
        return pl.when(road).then(joined).otherwise(joined.str.replace(_BARE_UNIT, "$1 unit $2"))

    return only_if(r"\d ?[a-z]?$", line, mark)


def _unit(line: pl.Expr) -> pl.Expr:
    bare = line.str.replace_all(rf"\b({UNIT_WORDS}|no|number)\b", "")
    return filled(bare.str.replace_all(" ", "", literal=True))


def unit(cells: pl.Series) -> pl.Series:
    return in_steps(cells, _unit(_line_words(whole_number(CELL))))


def house_number(cells: pl.Series) -> pl.Series:
    return in_steps(cells, whole_number(CELL).str.replace(r"^(\d+) ([a-z])$", "$1$2"))


def _number_first(line: pl.Expr) -> pl.Expr:
    """A number after the name moves before it, unless it names a road."""
    bare = line.str.replace(r"\b(n|no|nr|num|numero) (\d+)$", "$2")
    moved = bare.str.replace(r"^(.*?) (\d+)(?: ?([a-z]))?$", "$2$3 $1")
    return pl.when(line.str.contains(_NUMBERED_ROAD)).then(line).otherwise(moved)


@cached_by_cell
def _divide(lines: pl.Series) -> pl.DataFrame:
    with_unit = pl.col("with_unit")
    units = with_unit.str.extract_all(_UNIT).list.join(" ")
    bare = pl.coalesce(with_unit.str.replace_all(_UNIT, ""), CELL)
    head, tail = pl.col("field_0"), pl.col("field_1")
    numbered = head.str.contains("^[0-9]+[a-z]?$")
    name = only_if(
        r"\d[a-z]|str",
        pl.when(numbered).then(tail).otherwise(CELL),
        lambda name: name.str.replace_all(r"(\d)(st|nd|rd|th)\b", "$1").str.replace(
            r"str(asse)?\b", "st"
        ),
    )
    return (
        prepared(lines)
        .select(cell=_line_words(CELL))
        .select(cell=_with_unit_word(CELL))
        .with_columns(with_unit=pl.when(CELL.str.contains(_UNIT)).then(CELL))
        .select(cell=bare.str.strip_chars(), unit=_unit(units))
        .with_columns(cell=only_if(r"^([a-z]|\d+[a-z]{2}).* \d+ ?[a-z]?$", CELL, _number_first))
        .with_columns(CELL.str.splitn(" ", 2).struct.unnest())
        .select(
            "unit",
            number=pl.when(numbered).then(head.str.strip_chars_start("0")).fill_null(""),
            name=without_umlauts(abbreviated(name, STREET_WORDS)).fill_null(""),
        )
        .collect(engine="in-memory")
    )


def divide_line(lines: pl.Series) -> pl.DataFrame:
    """The `street` and the `unit` in each address line."""
    # With a stand-in for the leading number, all the houses of a street are cleaned as one.
    lines = lines.rechunk()
    head, rest = lines.str.splitn(" ", 2).struct.unnest()
    number = head.cast(pl.UInt32, strict=False).cast(pl.String)
    numbered = (number != "0").fill_null(False) & rest.is_not_null()
    parts = _divide(("1 " + rest).zip_with(numbered, lines))
    house = number.zip_with(numbered, parts["number"])
    street = pl.concat_str(house, "name", separator=" ")
    return parts.select(street.replace(" ", None).alias("street"), "unit")
