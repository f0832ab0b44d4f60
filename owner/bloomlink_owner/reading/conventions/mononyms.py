"""Whether a file's rows of one name are people with one name, or rows with a gap."""

import polars as pl

from bloomlink_owner.reading.cleaner import Cleaner

_MARK = r"(?i)\b(fnu|lnu|nfn|nln)\b"
_LEAST_MARKED = 0.2


def has_mononyms(sample: Cleaner) -> bool:
    """If FNU or LNU stands beside many of the lone names. The names themselves cannot show it."""
    columns = [str(n) for role in ("name", "given", "family") for n in sample.roles.get(role, ())]
    lone = sample.chunk.filter(sample.has_one_name)
    marked = lone.select(pl.any_horizontal(pl.col(columns).str.contains(_MARK)).sum()).item()
    return bool(marked > _LEAST_MARKED * len(lone))
