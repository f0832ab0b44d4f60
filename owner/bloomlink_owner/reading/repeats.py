"""Finding repeated values among many millions in four bytes a row. Callers check the suspects."""

import polars as pl


def short_hashes(cells: pl.Series) -> pl.Series:
    return (cells.hash() // (1 << 32)).cast(pl.UInt32)


def repeated(hashes: pl.Series, times: int) -> pl.Series:
    """The hashes that come at least so many times."""
    ordered = hashes.sort()
    later = ordered.slice(times - 1)
    return later.filter(later == ordered.head(len(later))).unique()
