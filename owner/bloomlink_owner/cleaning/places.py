"""Postcodes, towns and regions."""

import polars as pl

from bloomlink_owner.cleaning.distinct import CELL, cached_by_cell, in_steps
from bloomlink_owner.cleaning.strays import is_stray
from bloomlink_owner.cleaning.text import (
    abbreviated,
    alphanumeric,
    spellings,
    unless,
    whole_number,
    without_umlauts,
    words,
)

REGIONS = spellings(
    # The United States
    "al alabama, ak alaska, az arizona, ar arkansas, ca california, co colorado, ct connecticut,"
    "de delaware, dc districtofcolumbia, fl florida, ga georgia, hi hawaii, id idaho, il illinois,"
    "in indiana, ia iowa, ks kansas, ky kentucky, la louisiana, me maine, md maryland,"
    "ma massachusetts, mi michigan, mn minnesota, ms mississippi, mo missouri, mt montana,"
    "ne nebraska, nv nevada, nh newhampshire, nj newjersey, nm newmexico, ny newyork,"
    "nc northcarolina, nd northdakota, oh ohio, ok oklahoma, or oregon, pa pennsylvania,"
    "pr puertorico, ri rhodeisland, sc southcarolina, sd southdakota, tn tennessee, tx texas,"
    "ut utah, vt vermont, va virginia, wa washington, wv westvirginia, wi wisconsin, wy wyoming,"
    # Brazil
    "ac acre, al alagoas, ap amapa, am amazonas, ba bahia, ce ceara, df distritofederal,"
    "es espiritosanto, go goias, ma maranhao, mt matogrosso, ms matogrossodosul, mg minasgerais,"
    "pa para, pb paraiba, pr parana, pe pernambuco, pi piaui, rj riodejaneiro,"
    "rn riograndedonorte, rs riograndedosul, ro rondonia, rr roraima, sc santacatarina,"
    "sp saopaulo, se sergipe, to tocantins,"
    # Australia and Canada
    "nsw newsouthwales, vic victoria, qld queensland, sa southaustralia, wa westernaustralia,"
    "tas tasmania, nt northernterritory, act australiancapitalterritory, ab alberta,"
    "bc britishcolumbia, mb manitoba, nb newbrunswick, nl newfoundlandandlabrador, ns novascotia,"
    "on ontario, pe princeedwardisland, qc quebec, sk saskatchewan"
)
_TOWN_WORDS = spellings(
    "st saint sankt, ste sainte, sta santa, sto santo, ft fort, mt mount, n north, s south, e east,"
    "w west"
)
_ROUND_CODES = 0.35
"""Most Brazilian postcodes end in 0, and a tenth of ZIP+4 codes do."""
_ENOUGH_CODES = 20


def has_short_zips(cells: pl.Series, header: str) -> bool:
    """Whether seven or eight digits are a ZIP+4 that lost its zeros, as opposed to a CEP."""
    codes = in_steps(cells, whole_number(CELL)).drop_nulls()
    short = codes.filter(codes.str.contains(r"^\d{7,8}$")).unique()
    american = int(codes.str.contains(r"^\d{5}(-?\d{4})?$").sum())
    brazilian = int(codes.str.contains(r"^[\d.]{5,6}-\d{3}$").sum())
    if "cep" in header or brazilian > american:
        return False
    if len(short) >= _ENOUGH_CODES and short.str.ends_with("0").sum() > _ROUND_CODES * len(short):
        return False
    return "zip" in header or not is_stray(american, len(codes))


@cached_by_cell
def postcode(cells: pl.Series, *, short_zips: bool = False) -> pl.Series:
    """Without a country's letter, the last four digits of a ZIP+4, or leading zeros."""
    first = r"\d{3,5}" if short_zips else r"\d{5}"
    pattern = rf"^(?:(?:({first})|(\d{{5}})\W+|(\d{{4}})-)\d{{4}}|[a-z]{{1,2}} ?- ?(\d{{4,5}}))$"
    short = whole_number(CELL).str.replace(pattern, "$1$2$3$4")
    bare = alphanumeric(short).str.strip_chars_start("0")
    return in_steps(cells, bare, unless(CELL, "^(9{5,}|zz99.*)$"))


def place(cells: pl.Series) -> pl.Series:
    """A town's name or code. Brazil's codes come with and without their seventh, check digit."""
    name = without_umlauts(abbreviated(words(whole_number(CELL)), _TOWN_WORDS))
    return in_steps(cells, name.str.strip_chars_start("0").str.replace(r"^(\d{6})\d$", "$1"))


def region(cells: pl.Series) -> pl.Series:
    bare = alphanumeric(whole_number(CELL)).str.strip_chars_start("0")
    return in_steps(cells, bare.replace(REGIONS))
