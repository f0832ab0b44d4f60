"""Aggregates of a run, for its operator."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_common.vocabulary import Scheme
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.options import Method, Search


class PartyRun(BaseModel):
    name: str
    rows: int
    empty_rows: int
    """Rows with nothing to encode, each of which is a cluster of its own."""
    no_duplicates: bool
    """Declared, or shown by the uploads."""


class SearchRun(BaseModel):
    method: Search
    candidates: int
    compared: int
    trees: int
    recall: float | None


class Run(BaseModel):
    """What a run found out that does not depend on its cut."""

    scheme: Scheme
    method: Method
    unit: Literal["probability", "dice"]
    """Of the dendrogram's heights and the threshold."""
    floor: float
    """The dendrogram has no merge below this."""
    parties: list[PartyRun]
    search: SearchRun
    unseen: float
    """For each true pair found, how many the segments could not show."""
    seconds: dict[str, float]


class Summary(BaseModel):
    format: Literal[1] = 1
    run: Run
    threshold: float
    rows: int
    clusters: int
    linked_rows: int
    estimated_precision: float
    estimated_recall: float

    def in_words(self) -> str:
        lines = [
            f"{self.rows:,} rows form {self.clusters:,} clusters; "
            f"{self.linked_rows:,} rows are linked to another.",
            f"Estimated precision {self.estimated_precision:.3f}, "
            f"estimated recall {self.estimated_recall:.3f}.",
        ]
        lines += [
            f"{party.empty_rows:,} rows of {party.name} had nothing to encode, "
            "and each is a cluster of its own."
            for party in self.run.parties
            if party.empty_rows
        ]
        return "\n".join(lines)


def summarise(
    run: Run,
    dendrogram: Dendrogram,
    confidence: Floats,
    threshold: float,
    party: Bytes,
    labels: Indexes,
) -> Summary:
    pairs = dendrogram.pairs_added()
    true = pairs * confidence
    made = dendrogram.height >= threshold
    sizes = np.bincount(labels)
    return Summary(
        run=run,
        threshold=threshold,
        rows=len(party),
        clusters=len(sizes),
        linked_rows=int(sizes[sizes > 1].sum()),
        estimated_precision=true[made].sum() / pairs[made].sum() if made.any() else 1.0,
        estimated_recall=true[made].sum() / true.sum() / (1 + run.unseen) if true.any() else 1.0,
    )
