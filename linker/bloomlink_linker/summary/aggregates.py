"""From the tally of a dendrogram and its cut to their summary."""

from typing import Literal

import numpy as np

from bloomlink_common import __version__
from bloomlink_common.arrays import Bytes, Floats, Indexes, Integers
from bloomlink_common.pages.counts import LEAST_COUNT, coarse, expected
from bloomlink_common.pages.templates import today
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.options import EVEN_ODDS
from bloomlink_linker.summary.run import Run
from bloomlink_linker.summary.schema import Curves, Errors, Overlap, Sizes, Summary
from bloomlink_linker.summary.tally import LEAST_SIZES, Tally, cuts_of
from bloomlink_linker.summary.warning import findings_of

_FEWEST_JUDGED = 50
"""The estimates from fewer links are too rough to hold against a run."""


def summarise(
    run: Run, tree: Dendrogram, confidence: Floats, threshold: float, party: Bytes, labels: Indexes
) -> Summary:
    return summary_of(run, threshold, Tally.of(run, tree, confidence, threshold, party, labels))


def summary_of(run: Run, threshold: float, tally: Tally) -> Summary:
    estimated, precision, recall, errors, judged = Curves(), None, None, None, None
    if run.unit != "distance":
        cuts, (made, right, _, _) = cuts_of(run, threshold), tally.merges
        precisions, recalls = _estimates(run, tally)
        here, even = np.searchsorted(cuts, [threshold, EVEN_ODDS])
        precision, recall, shown = precisions[here], recalls[here], made[:-1] >= LEAST_COUNT
        estimated = Curves(
            threshold=cuts[shown].tolist(),
            precision=precisions[shown].tolist(),
            recall=recalls[shown].tolist(),
        )
        missed = right[-1] * (1 + run.hidden) - right[here]
        errors = Errors(wrong=expected(made[here] - right[here]), missed=expected(missed))
        # Judged at even odds where there is a model, so that no strict cut is blamed on the data.
        if run.unit == "probability" and made[even] >= _FEWEST_JUDGED:
            judged = precisions[even], recalls[even]
    findings = findings_of(run, _overlap(run.names, tally.even_overlap), judged)
    faults = [finding.fault for finding in findings if finding.fault]
    # An exact total would give away a tiny party, and exact clusters a handful of links.
    rounded: list[Literal["rows", "clusters"]] = []
    if not all(member.rows for member in run.parties):
        rounded.append("rows")
    clusters = int(tally.sizes.sum())
    if (links := tally.rows - clusters) < LEAST_COUNT:
        rounded.append("clusters")
    stops = (*LEAST_SIZES[1:], None)
    return Summary(
        made=today(),
        version=__version__,
        run=run,
        threshold=threshold,
        rows=coarse(tally.rows) if "rows" in rounded else tally.rows,
        clusters=coarse(clusters) if "clusters" in rounded else clusters,
        rounded=rounded,
        links=links,
        estimated_errors=errors,
        linked_rows=tally.rows - int(tally.sizes[0]),
        estimated_precision=precision,
        estimated_recall=recall,
        warnings=[finding.warning for finding in findings],
        reliable=not faults,
        caution=f"This run is not reliable: {faults[0]}." if faults else None,
        overlap=_overlap(run.names, tally.overlap),
        sizes=[
            Sizes(least=least, most=stop and stop - 1, clusters=count)
            for least, stop, count in zip(LEAST_SIZES, stops, tally.sizes.tolist(), strict=True)
        ],
        estimated=estimated,
    )


def _estimates(run: Run, tally: Tally) -> tuple[Floats, Floats]:
    """Precision and recall at each cut, if each merge is as right as it says."""
    linked, true = tally.merges[2:, :-1]
    every = tally.merges[3, -1] * (1 + run.hidden)
    precision = np.where(linked, true / np.maximum(linked, 1), 1.0)
    return precision, true / every if every else np.ones(len(true))


def _overlap(names: list[str], counts: Integers) -> list[Overlap]:
    return [
        Overlap(
            party=own,
            linked_rows=linked,
            people=people,
            shared_rows=dict(zip(names, shared, strict=False)),
            shared_people={
                name: both
                for name, both in zip(names, shared[len(names) :], strict=True)
                if name != own
            },
        )
        for own, (linked, people, *shared) in zip(names, counts.tolist(), strict=True)
    ]
