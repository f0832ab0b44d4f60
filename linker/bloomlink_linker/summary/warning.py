"""What the operator should look into before sending results, and whether the run can be trusted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bloomlink_linker.summary.run import Run
from bloomlink_linker.summary.schema import Overlap

_ALMOST_NOBODY = 0.002
_MANY_EMPTY, _TOO_MANY_EMPTY = 0.01, 0.05
_FEWEST_ROWS = 100
"""Below this, a party may share many of its rows and still too few to show."""
_LEAST_ESTIMATE = 0.9
"""Data that is estimated lower is so faulty that the estimates are several points off too."""
_MOST_KEYLESS = 0.1
"""If more true pairs seem to share no key, their number may be several points higher still."""
_MOST_ERRORS, _MOST_UNCHECKED = 0.14, 0.07
"""The same for wrong and missed links together, with keys to check a model of fields or without."""
_CHECK = "run `owner check`, and look at the column mapping and the date order"


@dataclass(frozen=True)
class Finding:
    warning: str
    fault: str | None = None
    """If it makes the run unreliable: a clause that names the party and field, with no count."""


def findings_of(
    run: Run, overlap: Sequence[Overlap], estimates: tuple[float, float] | None
) -> list[Finding]:
    """`estimates` are precision and recall at even odds: a strict cut is no fault of the data."""
    found = [*_misread(run), *_isolated(run, overlap), *_empty(run)]
    if estimates and _doubtful(run, *estimates) and not any(each.fault for each in found):
        found.append(_faulty(run))
    return found


def _doubtful(run: Run, precision: float, recall: float) -> bool:
    most = _MOST_ERRORS if run.observed.weakest else _MOST_UNCHECKED
    return (
        min(precision, recall) < _LEAST_ESTIMATE
        or (run.observed.keyless or 0) > _MOST_KEYLESS
        or (bool(run.observed.vital) and 2 - precision - recall > most)
    )


def _misread(run: Run) -> Iterator[Finding]:
    """One finding for each field, which blames the party that most of its pairs have in common."""
    for field in dict.fromkeys(name for pair in run.observed.agreement for name in pair.suspect):
        pairs = [pair.parties for pair in run.observed.agreement if field in pair.suspect]
        while pairs:
            party = Counter(name for pair in pairs for name in pair).most_common(1)[0][0]
            others = [name for pair in pairs if party in pair for name in pair if name != party]
            pairs = [pair for pair in pairs if party not in pair]
            if len(others) == 1:
                fault = f"{field} almost never agrees between {party} and {others[0]}"
                advice = f"One of them may have misread the column. Have both {_CHECK}."
            else:
                fault = f"{field} of {party} almost never agrees with the other parties'"
                advice = f"It may have misread the column. Have it {_CHECK}."
            warning = f"{fault}, in pairs that otherwise match. {advice}"
            yield Finding(warning, fault if field in run.observed.vital else None)


def _isolated(run: Run, overlap: Sequence[Overlap]) -> Iterator[Finding]:
    """A misread column that every key needs leaves no pair to compare, and shows only so."""
    rows = {party.name: party.rows or 0 for party in run.parties}
    for own in overlap[: 1 if len(overlap) == 2 else None]:
        fewer = {name: min(rows[own.party], rows[name]) for name in rows if name != own.party}
        if max(fewer.values(), default=0) >= _FEWEST_ROWS and all(
            (own.shared_people[name] or 0) <= _ALMOST_NOBODY * count
            for name, count in fewer.items()
        ):
            others = "the other parties" if len(fewer) > 1 else next(iter(fewer))
            yield Finding(
                f"Almost no row of {own.party} is linked to {others}. If they should have "
                f"people in common, a column may have been misread: have each {_CHECK}.",
                f"no field could be checked between {own.party} and {others}",
            )


def _empty(run: Run) -> Iterator[Finding]:
    for party in run.parties:
        if party.empty_rows and (share := party.empty_rows / (party.rows or 1)) >= _MANY_EMPTY:
            yield Finding(
                f"About {party.empty_rows:,} rows of {party.name} had too little to encode, "
                "and each is a cluster of its own.",
                f"many rows of {party.name} lack the fields that the study needs"
                if share >= _TOO_MANY_EMPTY
                else None,
            )


def _faulty(run: Run) -> Finding:
    fault = f"the fields of {' and '.join(run.names)} tell too little to be sure of many links"
    if run.observed.weakest:
        one, other, field = run.observed.weakest
        where = f"within {one}" if one == other else f"between {one} and {other}"
        fault = f"many links are missed {where}, where {field} is often wrong or missing"
    return Finding(
        f"The estimates may be several points off: {fault}. Mend the files, or add a field.", fault
    )
