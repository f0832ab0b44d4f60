"""The summary of a run at one cut: all that summary.json and the report hold."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from bloomlink_common.pages.counts import LEAST_COUNT, Count, Exact, Share, about, spelt
from bloomlink_linker.summary.run import Run


class Overlap(BaseModel):
    party: str
    linked_rows: Count
    shared_rows: dict[str, Count]
    """By party: this party's rows whose cluster holds another row, of that party."""
    people: Count
    """The clusters that hold a row of this party."""
    shared_people: dict[str, Count]
    """By other party: the clusters that hold a row of both."""


class Errors(BaseModel):
    """The expected numbers of links, where a cluster of n rows has n - 1."""

    wrong: Count
    missed: Count


class Sizes(BaseModel):
    """The clusters that have from `least` to `most` rows."""

    least: int
    most: int | None
    clusters: Count


class Curves(BaseModel):
    """Pairwise precision and recall at each cut that links enough rows to show."""

    threshold: list[float] = []
    precision: list[Share] = []
    recall: list[Share] = []


class TrueScore(BaseModel):
    precision: float
    recall: float
    f1: float
    accuracy: float
    completeness: float
    types: tuple[float, ...]
    """The Mi paper's measures of whole clusters."""
    curves: Curves = Curves()


class Summary(BaseModel):
    format: Literal[1] = 1
    made: date
    version: str
    project: str | None = None
    """On a server: its name, and `project_run` the number of the run."""
    project_run: int | None = None
    threshold: float
    rows: Exact
    clusters: Exact
    rounded: list[Literal["rows", "clusters"]]
    """Those of the two totals that are rounded down like other counts."""
    linked_rows: Count
    links: Count
    estimated_errors: Errors | None
    estimated_precision: Share | None
    estimated_recall: Share | None
    """None for a cut by distance, which has no model behind it."""
    warnings: list[str]
    reliable: bool
    caution: str | None
    """If it is not: one sentence that says why, with no count, which the owners get too."""
    truth: TrueScore | None = None
    """Only in a run of the lab that was given the truth."""
    exact: TrueScore | None = None
    """Beside that, for `integrate`: the score of exact matching."""
    overlap: list[Overlap]
    sizes: list[Sizes]
    estimated: Curves
    run: Run

    def in_words(self) -> str:
        rows = (about if "rows" in self.rounded else spelt)(self.rows)
        clusters = (about if "clusters" in self.rounded else spelt)(self.clusters)
        if self.linked_rows is None:
            lines = [f"Of {rows} rows, fewer than {LEAST_COUNT} are linked to another."]
        else:
            lines = [
                f"{rows.capitalize()} rows form {clusters} clusters; "
                f"{about(self.linked_rows)} rows are linked to another."
            ]
        if self.linked_rows and self.estimated_precision is not None:
            lines.append(
                f"Estimated precision {self.estimated_precision:.3f}, "
                f"estimated recall {self.estimated_recall:.3f}."
            )
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join([*lines, *filter(None, [self.caution])])
