"""Addresses and phone numbers, for a household or for someone who has moved."""

import numpy as np
import polars as pl
from numpy.random import Generator

from bloomlink.synth.frequencies import Frequencies, digits
from bloomlink.synth.name_tables import NameTables
from bloomlink.synth.recipe import Country

ADDRESS = ("street", "postcode", "city", "region", "municipality")
_US_WAYS = Frequencies.ranked(["St", "Ave", "Rd", "Dr", "Ln", "Ct"], flatness=1e3)
_BR_WAYS = Frequencies.ranked(["RUA", "AVENIDA", "TRAVESSA", "ESTRADA"])


def addresses(tables: NameTables, count: int, random: Generator) -> pl.DataFrame:
    places = tables.places.rows(count, random)
    number = pl.lit(pl.Series((10 ** random.uniform(0.5, 4, count)).astype(np.int32)))
    name = pl.lit(tables.family.names(count, random))
    if tables.country == Country.US:
        way = pl.lit(_US_WAYS.names(count, random))
        return places.with_columns(street=pl.concat_str(number, name, way, separator=" "))
    way, other = (pl.lit(table.names(count, random)) for table in (_BR_WAYS, tables.family))
    return places.with_columns(
        street=pl.format("{} {} {}, {}", way, other, name, number),
        postcode=pl.col("municipality").str.head(5) + "-" + pl.lit(digits(count, 3, random)),
    )


def phones(country: Country, count: int, random: Generator) -> pl.Series:
    if country == Country.US:
        area, exchange = (pl.Series(random.integers(201, 990, count)) for _ in range(2))
        front = area.cast(pl.String) + "-" + exchange.cast(pl.String)
    else:
        area = pl.Series(random.integers(11, 100, count))
        front = "(" + area.cast(pl.String) + ") 9" + digits(count, 4, random)
    return front + "-" + digits(count, 4, random)
