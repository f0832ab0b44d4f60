"""The rows of the report's tables that the summary does not hold as they are shown."""

from dataclasses import dataclass
from statistics import median

from bloomlink_linker.summary import Run, Summary
from bloomlink_linker.summary.run import Agreement
from bloomlink_linker.summary.tally import LANDMARKS


@dataclass(frozen=True)
class AgreementRow:
    title: str
    equal: dict[str, float | None]
    suspect: list[str]


def agreement_rows(run: Run, *, paired: bool) -> list[AgreementRow]:
    """A row for each two parties, or else for each party, with the median of its pairs."""
    pairs = run.observed.agreement
    if paired or not pairs:
        return [
            AgreementRow(" and ".join(pair.parties), pair.equal, pair.suspect) for pair in pairs
        ]
    return [_party_row(name, [p for p in pairs if name in p.parties]) for name in run.names]


def _party_row(name: str, pairs: list[Agreement]) -> AgreementRow:
    row = AgreementRow(name, {}, [])
    for field in pairs[0].equal:
        shares = [share for pair in pairs if (share := pair.equal[field]) is not None]
        row.equal[field] = median(shares) if shares else None
        if 2 * sum(field in pair.suspect for pair in pairs) > len(shares):
            row.suspect.append(field)
    return row


def other_cuts(summary: Summary) -> list[tuple[float, float, float]]:
    """The estimated precision and recall at this cut and at a few round probabilities."""
    curves = summary.estimated
    wanted = (summary.threshold, *(LANDMARKS if summary.run.unit == "probability" else ()))
    points = zip(curves.threshold, curves.precision, curves.recall, strict=True)
    return [point for point in points if point[0] in wanted]
