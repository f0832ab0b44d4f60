"""When enough cells agree to decide how a whole column is read."""

_LEAST_ROWS = 2
_LEAST_SHARE = 0.005
"""Slips of the finger give any one wrong code to fewer rows than this."""


def is_stray(rows: int, total: int) -> bool:
    """Whether so few of a column's rows may be slips, and so are evidence of nothing."""
    return rows < max(_LEAST_ROWS, _LEAST_SHARE * total)
