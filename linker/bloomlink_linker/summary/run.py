"""What a run found out that does not depend on its cut."""

from typing import Literal

from pydantic import BaseModel, JsonValue

from bloomlink_common.pages.counts import Count, Exact, Share
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.options import Method, Search


class PartyRun(BaseModel):
    name: str
    rows: Exact
    empty_rows: Count = None
    """Rows with nothing to encode, each of which is a cluster of its own."""
    no_duplicates: bool = False
    """Declared, or shown by the uploads."""


class SearchRun(BaseModel):
    method: Search | None = None
    """None for plaintext."""
    candidates: Count
    compared: Count = None
    trees: int = 0
    recall: Share | None = None


class Histogram(BaseModel):
    """The candidates' scores, in equal bins from `low` to 1."""

    low: float = 0
    counts: list[Count] = []


class Agreement(BaseModel):
    """How often each field is equal in two parties' pairs that match on the other fields."""

    parties: tuple[str, str]
    equal: dict[str, float | None]
    """By field, in whole percents. None where too few pairs show the field."""
    suspect: list[str]
    """The fields that differ more often than errors and relatives could explain."""


class Observed(BaseModel):
    scores: Histogram = Histogram()
    agreement: list[Agreement] = []
    """Empty for a scheme of one segment, which shows no field."""
    vital: list[str] = []
    """The fields without which no linkage is reliable."""
    weakest: tuple[str, str, str] | None = None
    """The two parties that miss most pairs, and their field that is most often wrong or missing."""
    keyless: Share = 0
    """The share of true pairs that have no key in common."""
    below_floor: Share = 0
    """For each true pair among the candidates above the dendrogram's floor, how many are below."""


class Run(BaseModel):
    scheme: Scheme | None = None
    """None for plaintext."""
    study_id: str | None = None
    method: Method
    unit: Literal["probability", "dice", "distance"]
    """Of the threshold and the floor."""
    floor: float
    """The dendrogram has no weaker merge than this."""
    first_cut: float
    """The one that the run was made with: learnt, or given."""
    hierarchical: bool = True
    """False if the run kept only enough links to connect its clusters."""
    parties: list[PartyRun]
    search: SearchRun
    observed: Observed = Observed()
    unseen: float = 0
    """For each true pair that a chain of candidates joins, how many no key could reach."""
    seconds: dict[str, float] = {}
    plaintext: dict[str, JsonValue] | None = None
    """What `bloomlink integrate` needs to add rows later."""

    @property
    def names(self) -> list[str]:
        return [party.name for party in self.parties]

    @property
    def hidden(self) -> float:
        """For each true pair in the dendrogram, how many are missing from it."""
        return (1 + self.unseen) * (1 + self.observed.below_floor) - 1

    def height(self, threshold: float) -> float:
        """In the dendrogram, where higher is closer and so a distance is negated."""
        return -threshold if self.unit == "distance" else threshold
