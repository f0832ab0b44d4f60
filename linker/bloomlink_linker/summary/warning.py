"""What the operator should look into before sending results."""

from collections.abc import Iterator, Sequence

from bloomlink_linker.summary.run import Run
from bloomlink_linker.summary.schema import Overlap

_ALMOST_NOBODY = 0.002
_MANY_EMPTY = 0.01
_FEWEST_ROWS = 100
"""Below this, a party may share many of its rows and still too few to show."""
_CHECK = "run `owner check`, and look at the column mapping and the date order"


def warnings_of(run: Run, overlap: Sequence[Overlap]) -> list[str]:
    return [*_misread(run), *_isolated(run, overlap), *_empty(run)]


def _misread(run: Run) -> Iterator[str]:
    for pair in run.observed.agreement:
        for field in pair.suspect:
            yield (
                f"{field} almost never agrees between {' and '.join(pair.parties)}: it is equal "
                f"in {pair.equal[field]:.0%} of their pairs that otherwise match. One of them "
                f"may have misread the column, which loses links. Have both {_CHECK}."
            )


def _isolated(run: Run, overlap: Sequence[Overlap]) -> Iterator[str]:
    """A misread column that every key needs leaves no pair to compare, and shows only so."""
    rows = {party.name: party.rows or 0 for party in run.parties}
    for own in overlap[: 1 if len(overlap) == 2 else None]:
        fewer = {name: min(rows[own.party], rows[name]) for name in rows if name != own.party}
        if max(fewer.values(), default=0) >= _FEWEST_ROWS and all(
            (own.shared_rows[name] or 0) <= _ALMOST_NOBODY * count for name, count in fewer.items()
        ):
            others = "the other parties" if len(fewer) > 1 else next(iter(fewer))
            yield (
                f"Almost no row of {own.party} is linked to {others}. If they should have "
                f"people in common, a column may have been misread: have each {_CHECK}."
            )


def _empty(run: Run) -> Iterator[str]:
    for party in run.parties:
        if party.empty_rows and party.empty_rows >= _MANY_EMPTY * (party.rows or 0):
            yield (
                f"About {party.empty_rows:,} rows of {party.name} had too little to encode, "
                "and each is a cluster of its own."
            )
