"""What a column holds, from its values, when its header does not say."""

import polars as pl


def role_from_values(header: str, cells: pl.Series) -> str | None:
    return None
