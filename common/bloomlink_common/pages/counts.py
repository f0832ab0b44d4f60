"""Counts that single nobody out. A model's field of these types cannot hold any other."""

from typing import Annotated

from pydantic import AfterValidator

LEAST_COUNT = 10


def withheld(count: int | None) -> int | None:
    return count if count and count >= LEAST_COUNT else None


def coarse(count: int | None) -> int | None:
    """Rounded down, so that no difference of two such counts gives a small one away."""
    return withheld(count and count - count % LEAST_COUNT)


def spelt(count: int | None) -> str:
    return f"fewer than {LEAST_COUNT}" if count is None else f"{count:,}"


Exact = Annotated[int | None, AfterValidator(withheld)]
"""None stands for any count below 10."""
Count = Annotated[int | None, AfterValidator(coarse)]
"""A multiple of 10, or None for any count below 10."""
Share = Annotated[float, AfterValidator(lambda share: round(share, 4))]
