"""Suppressing and rounding small counts, so that a page singles nobody out."""

from typing import Annotated

from pydantic import AfterValidator

LEAST_COUNT = 10
_NEARLY_EXACT = 100
"""From here up, rounding takes less than a tenth off a count."""


def withheld(count: int | None) -> int | None:
    return count if count and count >= LEAST_COUNT else None


def coarse(count: int | None) -> int | None:
    """Rounded down, so that no difference of two such counts gives a small one away."""
    return withheld(count and count - count % LEAST_COUNT)


def spelt(count: int | None) -> str:
    return f"fewer than {LEAST_COUNT}" if count is None else f"{count:,}"


def about(count: int | None) -> str:
    """A coarse count, in a sentence."""
    if count is None:
        return spelt(count)
    return f"{count} to {count + LEAST_COUNT - 1}" if count < _NEARLY_EXACT else f"about {count:,}"


def exact_cell(count: int | None) -> str:
    return f"<\N{NO-BREAK SPACE}{LEAST_COUNT}" if count is None else f"{count:,}"


def rounded_cell(count: int | None) -> str:
    """A coarse count, in a table."""
    if count is None:
        return exact_cell(count)
    return f"{count}–{count + LEAST_COUNT - 1}" if count < _NEARLY_EXACT else f"{count:,}+"


def estimate_cell(count: int | None) -> str:
    """An estimate, in a table. It gets no range, which would look like a margin of error."""
    return exact_cell(count) if count is None else f"about {count:,}"


def expected(number: float) -> int | None:
    """To the nearest multiple of 10, or None below 10."""
    return None if number < LEAST_COUNT else coarse(int(number + LEAST_COUNT / 2))


def percent(part: int | None, whole: int | None) -> str:
    """The share that a coarse count is of another, or nothing if rounding would distort it."""
    return f"{min(part / whole, 1):.0%}" if part and whole and part >= _NEARLY_EXACT else ""


Exact = Annotated[int | None, AfterValidator(withheld)]
"""None stands for any count below 10."""
Count = Annotated[int | None, AfterValidator(coarse)]
"""A multiple of 10, or None for any count below 10."""
Share = Annotated[float, AfterValidator(lambda share: round(share, 4))]
