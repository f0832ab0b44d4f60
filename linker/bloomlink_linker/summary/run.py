"""What a run found out that does not depend on its cut."""

from typing import Literal

from pydantic import BaseModel

from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.options import Method, Search
from bloomlink_linker.summary.counts import Count, Exact, Share


class PartyRun(BaseModel):
    name: str
    rows: Exact
    empty_rows: Count
    """Rows with nothing to encode, each of which is a cluster of its own."""
    no_duplicates: bool
    """Declared, or shown by the uploads."""


class SearchRun(BaseModel):
    method: Search
    candidates: Count
    compared: Count
    trees: int
    recall: Share | None


class Histogram(BaseModel):
    """The candidates' scores, in equal bins from `low` to 1."""

    low: float
    counts: list[Count]


class Agreement(BaseModel):
    """How often each field is equal in two parties' pairs that match on the other fields."""

    parties: tuple[str, str]
    equal: dict[str, float | None]
    """By field, in whole percents. None where too few pairs show the field."""
    suspect: list[str]
    """The fields that differ more often than errors and relatives could explain."""


class Observed(BaseModel):
    scores: Histogram
    agreement: list[Agreement]
    """Empty for a scheme of one segment, which shows no field."""
    below_floor: Share
    """For each true pair among the candidates above the dendrogram's floor, how many are below."""


class Run(BaseModel):
    scheme: Scheme
    method: Method
    unit: Literal["probability", "dice"]
    """Of the dendrogram's heights and the threshold."""
    floor: float
    """The dendrogram has no merge below this."""
    first_cut: float
    """The one that the run was made with: learnt, or given."""
    parties: list[PartyRun]
    search: SearchRun
    observed: Observed
    unseen: float
    """For each true pair found, how many the segments could not show."""
    seconds: dict[str, float]
