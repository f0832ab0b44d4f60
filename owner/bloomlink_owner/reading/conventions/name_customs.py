"""Whether a file holds people with one name only, or many with two surnames."""

import polars as pl

from bloomlink_owner.cleaning.names import two_surnames
from bloomlink_owner.reading.cleaner import Cleaner

_MARK = r"(?i)\b(fnu|lnu|nfn|nln)\b"
_LEAST_MARKED = 0.2
_LEAST_DOUBLE = 0.05
"""Fewer double names gain less than their variants cost."""


def has_two_surnames(sample: Cleaner) -> bool:
    cells = sample.cells("family")
    parted = cells.filter(cells.str.contains_any([" ", "-"]))
    least = _LEAST_DOUBLE * len(cells)
    return len(parted) >= least and two_surnames(parted)["first"].count() >= least


def has_mononyms(sample: Cleaner) -> bool:
    """If FNU or LNU stands beside many of the lone names. The names themselves cannot show it."""
    columns = [str(n) for role in ("name", "given", "family") for n in sample.roles.get(role, ())]
    lone = sample.chunk.filter(sample.has_one_name)
    marked = lone.select(pl.any_horizontal(pl.col(columns).str.contains(_MARK)).sum()).item()
    return bool(marked > _LEAST_MARKED * len(lone))
